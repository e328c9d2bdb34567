package keyimport_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/keyimport"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
	"github.com/paidup-dev/paidup/internal/usage"
)

type oldKey = lemonsqueezyfake.Key

// shop sells through a provider that issues keys.
type shop struct {
	apptest.Shop
	store lemonsqueezyfake.Store
}

func onBoth(t *testing.T, test func(*testing.T, shop), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		var s shop
		s.Shop = apptest.NewWith(t, newDatabase(t), []books.Maker{func(opts books.Options) *books.Account {
			s.store = lemonsqueezyfake.New(opts)
			return s.store.Account
		}}, append([]apptest.Option{apptest.WithToken}, options...)...).Shop(0)
		test(t, s)
	})
}

// importer waits by moving the fake clock.
func (s shop) importer() keyimport.Importer {
	im := s.App.KeyImporter()
	im.Sleep = func(ctx context.Context, d time.Duration) error {
		s.Clock.Advance(d)
		return ctx.Err()
	}
	return im
}

func (s shop) try(im keyimport.Importer, r keyimport.Request) (keyimport.Result, error) {
	r.Connection, r.Actor, r.Progress = s.Account.Name, "test", func(string) {}
	return im.FromConnection(s.T.Context(), r)
}

func (s shop) run(r keyimport.Request) keyimport.Result {
	s.T.Helper()
	done, err := s.try(s.importer(), r)
	s.Must(err)
	return done
}

// sell makes a sale with a key, and returns the provider's id for the purchase.
func (s shop) sell(subject string, p books.Product, seats int64, k oldKey) (string, oldKey) {
	s.T.Helper()
	id, _ := s.Sold(subject, p, seats)
	k, _ = s.store.AddKey(k)
	return id, k
}

func (s shop) activate(k oldKey, name string) string {
	s.Clock.Advance(time.Minute)
	return s.store.Activate(k.ID, name)
}

func (s shop) purchase(id string) ledger.Purchase {
	s.T.Helper()
	p, err := s.App.Ledger.Purchase(s.T.Context(), id)
	s.Must(err)
	return p
}

func (s shop) wantCode(key, device string, code usage.Code) {
	s.T.Helper()
	apptest.Want(s.T, "validate "+device, s.Program("validate", usage.Key(key), device).Code, code)
}

func (s shop) devices(subject string) []usage.Holder {
	s.T.Helper()
	return apptest.Get[usage.Holders](s.World, "/v1/subjects/"+subject+"/holders/seats").Items
}

// wantLabels checks a subject's devices, oldest first. An inactive one has a minus.
func (s shop) wantLabels(subject, want string) {
	s.T.Helper()
	var labels []string
	for _, d := range s.devices(subject) {
		labels = append(labels, map[bool]string{false: "-"}[d.Active]+d.Label)
	}
	apptest.Want(s.T, "the devices' labels", strings.Join(labels, "|"), want)
}

func wantFindings(t *testing.T, done keyimport.Result, want ...string) {
	t.Helper()
	var got []string
	for _, f := range done.Findings {
		got = append(got, fmt.Sprintf("%s %s: %s", f.Code, f.ProviderID, f.Detail))
		apptest.Want(t, string(f.Code)+" has advice", f.Code.Advice() != "", true)
	}
	apptest.Want(t, "findings", strings.Join(got, "\n"), strings.Join(want, "\n"))
}
