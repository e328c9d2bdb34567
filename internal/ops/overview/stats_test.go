package overview_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/sandbox/polarfake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

func stats(s apptest.Shop) overview.Stats { return apptest.Get[overview.Stats](s.World, "/v1/stats") }

func wantFigures(s apptest.Shop, want string) {
	s.T.Helper()
	got := stats(s)
	apptest.Want(s.T, "the figures", fmt.Sprintf("paying %d, new %d, churned %d: %s", got.Paying, got.New, got.Churned, got.Text()), want)
}

// wantListed follows every page, of two subjects each.
func wantListed(s apptest.Shop, query, want string) {
	s.T.Helper()
	var listed []string
	for cursor := new(""); cursor != nil; {
		page := apptest.Get[ids.Page[overview.ListedSubject]](s.World, "/v1/subjects?limit=2&cursor="+url.QueryEscape(*cursor)+"&"+query)
		for _, item := range page.Items {
			listed = append(listed, item.Subject+":"+string(item.Status))
		}
		cursor = page.NextCursor
	}
	apptest.Want(s.T, "the list of "+query, strings.Join(listed, " "), want)
}

// untaxedInAStore spares a test the difference between stores, whose one price may include tax or not.
func untaxedInAStore(newAccount books.Maker) books.Maker {
	if !fakes.Setup(newAccount).IsStore() {
		return newAccount
	}
	return func(o books.Options) *books.Account {
		for _, p := range books.Products {
			p.TaxPercent = 0
			o.Catalog = append(o.Catalog, p)
		}
		return newAccount(o)
	}
}

func TestEveryProvidersSubjectsAreCountedAndListed(t *testing.T) {
	for _, newAccount := range fakes.All {
		provider := fakes.Setup(newAccount).Provider
		t.Run(provider, func(t *testing.T) {
			apptest.OnBoth(t, untaxedInAStore(newAccount), func(t *testing.T, s apptest.Shop) {
				s.Sold("monthly", books.Monthly, s.Seats(2))
				s.Sold("yearly", books.Yearly, s.Seats(2))
				s.Sold("once", books.Lifetime, 1)
				leaver, _ := s.Sold("leaver", books.Solo, 1)
				s.Send(s.Act(books.Cancel, leaver)...)
				_, events := s.Sell(books.Sale{Subject: "trial", Items: books.Monthly.Times(1), Trial: 14 * apptest.Day})
				s.Send(events...)
				s.Admin(http.MethodPost, "/v1/grants", `{"subject":"Friend","plan":"solo","reason":"a gift"}`)
				s.Settle()

				before, after := "$20.00", "$14.00"
				if s.Account.Setup().IsStore() {
					// There is one seat of each.
					before, after = "$14.50", "$8.50"
				} else if provider == "lemonsqueezy" {
					before, after = "3 of unknown amount", "3 of unknown amount"
				}
				wantFigures(s, "paying 3, new 3, churned 0: "+before)
				got := stats(s)
				apptest.Want(t, "canceling, trialing and one-time", fmt.Sprint(got.Canceling, got.Trialing, got.OneTime), "1 1 1")
				wantListed(s, "", "Friend:granted leaver:canceling monthly:active once:one_time trial:trialing yearly:active")
				wantListed(s, "status=paying&plan=team", "monthly:active yearly:active")
				wantListed(s, "plan=solo", "Friend:granted leaver:canceling")

				// The trial is new when it converts. The cancellation needs no event, and no worker.
				s.Hear(s.Tick(15 * apptest.Day)...)
				s.Clock.Advance(17 * apptest.Day)
				wantFigures(s, "paying 3, new 1, churned 1: "+after)
				wantListed(s, "status=new", "trial:active")
				wantListed(s, "status=churned&plan=free", "leaver:none")
			}, apptest.WithToken)
		})
	}
}

func TestOnlyARealStartIsNewAndOnlyARealEndIsChurn(t *testing.T) {
	apptest.OnBoth(t, polarfake.Account, func(_ *testing.T, s apptest.Shop) {
		old, _ := s.Sell(books.One("old", books.Monthly, 1))
		s.Sell(books.One("solo", books.Solo, 1))
		s.Tick(40 * apptest.Day)
		s.Reconcile(`{}`)
		wantFigures(s, "paying 2, new 0, churned 0: $12.00")

		s.Assign(old, "heir")
		wantFigures(s, "paying 2, new 0, churned 0: $12.00")
		wantListed(s, "", "heir:active old:none solo:active")

		s.Send(s.Act(books.FailRenewal, old)...)
		wantListed(s, "status=past_due", "heir:past_due")
		wantFigures(s, "paying 2, new 0, churned 0: $12.00")
		s.Send(s.Act(books.Revoke, old)...)
		wantFigures(s, "paying 1, new 0, churned 1: $9.00")
		s.Sold("heir", books.Yearly, 1)
		wantFigures(s, "paying 2, new 0, churned 0: $11.50")

		s = s.Restart(func(w *apptest.World) {
			offers := w.Config.Plans["solo"].Products["polar"]
			w.Config.Plans["team"].Products["polar"]["small"] = offers["monthly"]
			delete(offers, "monthly")
		})
		wantListed(s, "plan=team", "heir:active solo:active")
		wantFigures(s, "paying 2, new 0, churned 0: $11.50")
	}, apptest.WithToken)
}

func TestChurnIsDatedByTheEndAndNotByTheChangeBeforeIt(t *testing.T) {
	for _, newAccount := range fakes.All {
		provider := fakes.Setup(newAccount).Provider
		// It has no way to end a subscription at once.
		if provider == "lemonsqueezy" {
			continue
		}
		t.Run(provider, func(t *testing.T) {
			apptest.OnBoth(t, newAccount, func(t *testing.T, s apptest.Shop) {
				id := s.Bought("acme", books.Yearly, 1)
				s.Hear(s.Tick(100 * apptest.Day)...)
				s.Hear(s.Act(books.Revoke, id)...)
				wantFigures(s, "paying 0, new 0, churned 1: ")
				churned := apptest.Get[ids.Page[overview.ListedSubject]](s.World, "/v1/subjects").Items[0].ChurnedAt
				apptest.Want(t, "the day", churned.Format(time.DateOnly), s.Clock.Now().UTC().Format(time.DateOnly))
			})
		})
	}
}

func TestFreeProductsAndOwnTrialsAreNotPaying(t *testing.T) {
	apptest.OnBoth(t, polarfake.Account, func(_ *testing.T, s apptest.Shop) {
		s.Sold("gift", books.Giveaway, 1)
		s.Admin(http.MethodPost, "/v1/subjects/trier/trials", `{"plan":"team"}`)
		wantListed(s, "", "gift:free trier:trialing")
		s.Pass(15 * apptest.Day)
		wantListed(s, "status=none", "trier:none")
		wantFigures(s, "paying 0, new 0, churned 0: ")
	}, func(w *apptest.World) {
		team := w.Config.Plans["team"]
		team.Trial = &config.Trial{Length: 14 * apptest.Day, Quantity: 1}
		w.Config.Plans["team"] = team
	})
}

func TestATieredSubscriptionIsUnpricedUntilItsTiersAreStored(t *testing.T) {
	tiered := func(o books.Options) *books.Account {
		o.Catalog = slices.Clone(books.Products)
		o.Catalog[0].Tiers = []books.Tier{{Min: 1, Max: 4, Amount: 500}, {Min: 5, Amount: 400}}
		return stripefake.Account(o)
	}
	apptest.OnBoth(t, tiered, func(_ *testing.T, s apptest.Shop) {
		s.Sold("acme", books.Monthly, 5)
		wantFigures(s, "paying 1, new 1, churned 0: 1 of unknown amount")
		s.Settle()
		wantFigures(s, "paying 1, new 1, churned 0: $20.00")
	}, apptest.WithToken, apptest.WithPrices)
}

func TestHistoryHasOnlyTheDaysThatWereRecorded(t *testing.T) {
	apptest.OnBoth(t, polarfake.Account, func(t *testing.T, s apptest.Shop) {
		s.Pass(apptest.Day)
		apptest.Want(t, "days before the first subject", len(stats(s).History), 0)
		for _, subject := range []string{"a", "b"} {
			s.Sold(subject, books.Solo, 1)
			s.Pass(time.Minute)
		}
		s.Pass(apptest.Day)
		s.Pass(3 * apptest.Day)
		s.Sold("c", books.Solo, 1)

		var days []string
		got := stats(s)
		for _, d := range got.History {
			days = append(days, fmt.Sprint(d.Date, " ", d.Paying, " ", d.Text()))
		}
		apptest.Want(t, "the history", strings.Join(days, ", "), "2026-11-03 2 $18.00, 2026-11-04 2 $18.00, 2026-11-07 3 $27.00")
		got = apptest.Get[overview.Stats](s.World, "/v1/stats?history=4")
		apptest.Want(t, "a shorter one", fmt.Sprint(got.RecordedSince, " ", len(got.History)), "2026-11-03 2")
	})
}

func TestBadFiltersGetACodeAndARemedy(t *testing.T) {
	apptest.OnBoth(t, polarfake.Account, func(t *testing.T, s apptest.Shop) {
		for path, want := range map[string][2]string{
			"subjects?status=rich":                   {"invalid_status", "paying, new"},
			"subjects?plan=%00":                      {"unknown_plan", "free, solo, team"},
			"subjects?cursor=" + ids.Event.Cursor(1): {"invalid_cursor", "next_cursor"},
			"subjects?limit=501":                     {"invalid_limit", "500"},
			"stats?history=367":                      {"invalid_history", "366"},
		} {
			a := s.Admin(http.MethodGet, "/v1/"+path, "")
			apptest.Want(t, path, fmt.Sprint(a.Status, " ", a.Field("code")), "422 "+want[0])
			apptest.WantText(t, a.Field("detail"), want[1])
		}
		for _, path := range []string{"/v1/subjects", "/v1/stats"} {
			apptest.Want(t, path+" with the app's key", s.Do(s.Request(apptest.AppKey, http.MethodGet, path, "")).Status, http.StatusForbidden)
		}
	})
}
