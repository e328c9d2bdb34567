package paidup_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/paidup-dev/paidup"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if got := paidup.ErrorCode(err); got != code {
		t.Errorf("code %q (%v), want %q", got, err, code)
	}
}

func TestTwoProgramsOversellNeitherSeatsNorCredits(t *testing.T) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		database := newDatabase(t)
		programs := []*paidup.Paidup{open(t, meteredConfig(database)), open(t, meteredConfig(database))}
		buy(t, programs[0], "org")
		var seated, allowed atomic.Int64
		var all sync.WaitGroup
		for i := range 12 {
			all.Go(func() {
				p, id := programs[i%2], fmt.Sprint("id_", i)
				_, err := p.Take(t.Context(), "org", paidup.TakeRequest{Feature: "seats", Holder: id})
				if err == nil {
					seated.Add(1)
				} else {
					wantCode(t, err, "limit_reached")
				}
				s, err := p.Spend(t.Context(), "org", paidup.SpendRequest{IdempotencyKey: id, Feature: "credits", Amount: 30})
				if err != nil {
					t.Error(err)
				}
				if s.Allowed {
					allowed.Add(1)
				}
			})
		}
		all.Wait()
		if seated.Load() != 5 || allowed.Load() != 3 {
			t.Errorf("%d seats were taken and %d spendings allowed, want 5 and 3", seated.Load(), allowed.Load())
		}
	})
}

func TestHoldersAreLabelledListedAndFreed(t *testing.T) {
	ctx, p := t.Context(), open(t, meteredConfig(storetest.SQLite(t)))
	buy(t, p, "org")
	ada := must(p.Take(ctx, "org", paidup.TakeRequest{Feature: "seats", Holder: "user/1", Label: new("Ada")}))
	must(p.Take(ctx, "org", paidup.TakeRequest{Feature: "seats", Holder: "user/2"}))
	must(p.Take(ctx, "org", paidup.TakeRequest{Feature: "seats", Holder: "user/1"}))
	if got := must(p.Holder(ctx, "org", "seats", "user/1")); got.Label != "Ada" || !got.Active || !got.Since.Equal(ada.Since) {
		t.Errorf("after a repeat with no label: %+v, want %+v", got, ada)
	}
	first := must(p.Holders(ctx, "org", "seats", paidup.Page{Limit: 1}))
	last := must(p.Holders(ctx, "org", "seats", paidup.Page{Cursor: *first.NextCursor}))
	if *first.Limit != 5 || first.Used != 2 || first.Items[0].ID != "user/1" || last.Items[0].ID != "user/2" || last.NextCursor != nil {
		t.Errorf("the pages are %+v and %+v", first, last)
	}
	if err := errors.Join(p.Free(ctx, "org", "seats", "user/1"), p.Free(ctx, "org", "seats", "user/1")); err != nil {
		t.Fatal(err)
	}
	_, err := p.Holder(ctx, "org", "seats", "user/1")
	wantCode(t, err, "unknown_holder")
}

func TestForcedWorkPassesTheLimitAndIsReleasedWhole(t *testing.T) {
	ctx, p := t.Context(), open(t, meteredConfig(storetest.SQLite(t)))
	forced := must(p.Spend(ctx, "org", paidup.SpendRequest{IdempotencyKey: "job", Feature: "credits", Amount: 150, Force: true}))
	if b := must(p.Balance(ctx, "org", "credits")); !forced.Allowed || *b.Limit != 100 || b.Used != 150 || *b.Remaining != 0 {
		t.Errorf("got %+v and then %+v", forced, b)
	}
	if r := must(p.Release(ctx, "org", paidup.ReleaseRequest{IdempotencyKey: "job"})); r.Released != 150 || *r.Remaining != 100 {
		t.Errorf("got %+v", r)
	}
}

func TestBadUsageHasACodeAndAFailedDatabaseHasNone(t *testing.T) {
	ctx, p := t.Context(), open(t, meteredConfig(storetest.SQLite(t)))
	job := paidup.SpendRequest{IdempotencyKey: "job", Feature: "credits", Amount: 1}
	must(p.Spend(ctx, "org", job))
	for code, r := range map[string]paidup.SpendRequest{
		"invalid_idempotency_key": {Feature: "credits", Amount: 1},
		"invalid_amount":          {IdempotencyKey: "other", Feature: "credits", Amount: -1},
		"wrong_feature_type":      {IdempotencyKey: "other", Feature: "seats", Amount: 1},
		"unknown_feature":         {IdempotencyKey: "other", Feature: "credit", Amount: 1},
		"idempotency_key_reused":  {IdempotencyKey: "job", Feature: "credits", Amount: 2},
	} {
		_, err := p.Spend(ctx, "org", r)
		wantCode(t, err, code)
	}
	_, err := p.Release(ctx, "org", paidup.ReleaseRequest{IdempotencyKey: "other"})
	wantCode(t, err, "unknown_spending")
	wantCode(t, p.Free(ctx, "org", "seats", ""), "invalid_holder")
	if _, err := p.Spend(ctx, "", job); !errors.Is(err, paidup.ErrInvalidSubject) {
		t.Errorf("with no subject: %v", err)
	}
	if used := must(p.Balance(ctx, "org", "credits")).Used; used != 1 {
		t.Errorf("%d are used, want 1", used)
	}

	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	if s, err := p.Spend(ctx, "org", job); err == nil || paidup.ErrorCode(err) != "" || s.Allowed {
		t.Errorf("with no database: %+v, %v", s, err)
	}
}
