package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var every = flag.Int("every", 4, "try every order of a life with up to `N` events that differ")

// eachOf runs a test for each of some fakes, on each database.
func eachOf(t *testing.T, makers []books.Maker, test func(t *testing.T, newAccount books.Maker, newDatabase storetest.Kind)) {
	t.Parallel()
	for _, newAccount := range makers {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) { test(t, newAccount, newDatabase) })
		})
	}
}

// An app store's connection always has its API's keys.
func TestLivesWithoutAToken(t *testing.T) { testLives(t, fakes.Web, false) }
func TestLivesWithAToken(t *testing.T)    { testLives(t, fakes.All, true) }

func testLives(t *testing.T, makers []books.Maker, token bool) {
	eachOf(t, makers, func(t *testing.T, newAccount books.Maker, newDatabase storetest.Kind) {
		for _, l := range lives {
			if l.fits(fakes.Setup(newAccount), token) {
				t.Run(l.name, func(t *testing.T) {
					newTrial(t, newDatabase(t), newAccount, token, l.at(fakes.Setup(newAccount))).run()
				})
			}
		}
	})
}

func TestEveryLifeHappensSomewhere(t *testing.T) {
	for _, l := range lives {
		if !slices.ContainsFunc(fakes.All, func(a books.Maker) bool { return l.fits(fakes.Setup(a), true) }) {
			t.Errorf("no provider has the verbs of %q", l.name)
		}
	}
}

func TestEveryProviderPlaysAtLeastHalfOfTheLives(t *testing.T) {
	for _, newAccount := range fakes.All {
		setup := fakes.Setup(newAccount)
		played := slices.DeleteFunc(slices.Clone(lives), func(l life) bool { return !l.fits(setup, true) })
		if t.Logf("%s plays %d of %d lives", setup.Name, len(played), len(lives)); 2*len(played) < len(lives) {
			t.Errorf("%s plays too few", setup.Name)
		}
	}
}

// A trial is one life at one provider.
type trial struct {
	*apptest.World
	life
	account apptest.Account
	token   bool
	// telling holds the places of the life's events that tell Paidup something new.
	telling []int
}

func newTrial(t *testing.T, database string, newAccount books.Maker, token bool, l life) *trial {
	tr := &trial{life: l, token: token}
	tr.World = apptest.NewWith(t, database, []books.Maker{newAccount}, func(w *apptest.World) {
		apptest.WithReceipts(w)
		if fakes.Setup(newAccount).Grace == 0 {
			apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(grace) })(w)
		}
		if token {
			apptest.WithToken(w)
		}
	})
	tr.account = tr.Accounts[0]
	tr.dryRun(newAccount)
	return tr
}

// dryRun finds the events whose order can matter: not those that Paidup ignores,
// nor the second of two that translate alike.
func (tr *trial) dryRun(newAccount books.Maker) {
	p, err := app.Provider(tr.Config, tr.account.Name)
	tr.Must(err)
	said := map[string]bool{}
	for i, e := range tr.events(tr.T, newAccount) {
		translated, err := p.Translate(provider.Delivery{Body: e.Body})
		tr.Must(err)
		text, err := json.Marshal(translated.Observation)
		if tr.Must(err); translated.Note == "" && !said[string(text)] {
			said[string(text)], tr.telling = true, append(tr.telling, i)
		}
	}
}

func (tr *trial) run() {
	// The orders are tried where versions alone decide. With a token the API has the
	// last word, and PostgreSQL differs only in its locks.
	setup := tr.account.Setup()
	var arrivals [][]int
	if !store.IsPostgres(tr.Config.Database) && (!tr.token || setup.IsStore() || !tr.fits(setup, false)) {
		arrivals = orders(len(tr.telling), *every)
	}
	size := 4 + len(arrivals)
	if setup.IsStore() {
		size++
	}
	c := newCast(tr.T, tr.account.Account, tr.Clock, size)
	prompt, unheard, backwards, atOnce := c.customers[0], c.customers[1], c.customers[2], c.customers[3]
	// The events of those who submit are all lost, and their app hands in each purchase that it makes.
	shuffled, submitting := c.customers[4:][:len(arrivals)], c.customers[4+len(arrivals):]

	// old holds the payments that may be too old for a receipt when the held events came.
	var old []string
	for _, s := range tr.steps {
		before, charged := tr.Clock.Now(), tr.account.Charged()
		if c.play(s); tr.Clock.Now().Sub(before) > time.Hour {
			old = charged
		}
		tr.Send(tr.account, prompt.events...)
		prompt.events = nil
		if slices.Contains(madeInTheApp, s.Verb) {
			for _, who := range submitting {
				tr.submit(who, who.purchases[len(who.purchases)-1])
				tr.wantAfter(s, who, fmt.Sprintf("submitted after %q", s.Verb))
			}
		}
		tr.Settle()
		if !tr.has(setup.Unannounced) {
			tr.wantAfter(s, prompt, fmt.Sprintf("told at once, after %q", s.Verb))
		}
	}

	tr.sendBackwards(backwards.events)
	tr.sendAtOnce(atOnce.events)
	for i, who := range shuffled {
		tr.sendInOrder(who.events, arrivals[i])
	}
	last := tr.steps[len(tr.steps)-1]
	wantAll := func() {
		tr.wantAfter(last, prompt, "told at once")
		tr.wantAfter(last, backwards, "told backwards")
		tr.wantAfter(last, atOnce, "told all at one moment")
		for i, who := range shuffled {
			tr.wantAfter(last, who, "told "+tr.describe(who.events, arrivals[i]))
		}
	}
	if setup.IsStore() && tr.fits(setup, false) {
		// Nothing has been read yet of those whose events were held.
		wantAll()
	}
	tr.Settle()
	tr.WantFinished()
	if !tr.has(setup.Unannounced) {
		wantAll()
	}
	tr.wantNoOtherAlert(submitting)

	if !tr.token {
		tr.Send(tr.account, unheard.events...)
	} else {
		tr.reconcile(unheard)
	}
	tr.Settle()
	tr.wantAfter(last, unheard, "told late or never")
	for _, who := range submitting {
		tr.wantAfter(last, who, "submitted, and never told")
	}
	wantAll()
	if !setup.IsStore() {
		tr.wantReceipts(old)
	}
}

// madeInTheApp lists the verbs that leave a new proof on the buyer's device.
var madeInTheApp = []books.Verb{books.Subscribe, books.Buy, books.ChangePlan, books.TopUp, books.Reinstate}

func (tr *trial) submit(who *customer, purchase string) {
	tr.T.Helper()
	s := tr.Shop(0)
	if a := s.Submit(who.subject, s.Proof(purchase)); a.Status/100 != 2 && a.Field("code") != "purchase_closed" {
		tr.T.Fatalf("a submission got %d %s", a.Status, a.Body)
	}
}

func (tr *trial) sendBackwards(events []books.Event) {
	for _, e := range slices.Backward(events) {
		tr.Send(tr.account, e, e)
	}
}

func (tr *trial) sendAtOnce(events []books.Event) {
	var all sync.WaitGroup
	for _, e := range slices.Concat(events, events) {
		all.Go(func() { tr.Send(tr.account, e) })
	}
	all.Wait()
}

// sendInOrder repeats an earlier event now and then.
func (tr *trial) sendInOrder(events []books.Event, order []int) {
	random := rand.New(rand.NewPCG(uint64(order[0]), uint64(order[len(order)/2])))
	for i, place := range order {
		if tr.Send(tr.account, events[tr.telling[place]]); random.IntN(3) == 0 {
			tr.Send(tr.account, events[tr.telling[order[random.IntN(i+1)]]])
		}
	}
}

func (tr *trial) describe(events []books.Event, order []int) string {
	var names []string
	for _, place := range order {
		names = append(names, fmt.Sprintf("#%d %s", tr.telling[place]+1, events[tr.telling[place]].Type))
	}
	return strings.Join(names, ", ")
}

// reconcile finds a customer whose events were all lost.
func (tr *trial) reconcile(unheard *customer) {
	if run := tr.Reconcile(""); run.State != store.Complete {
		tr.T.Fatalf("the reconciliation is %s: %v", run.State, run.Problems)
	}
	if setup := tr.account.Setup(); setup.IsStore() && tr.Clock.Now().Sub(unheard.lastEvent) >= setup.KeepsEvents {
		// The store no longer lists anything of theirs, or never did, so it takes a restore in the app.
		for _, id := range unheard.purchases {
			tr.submit(unheard, id)
		}
	}
	if tr.account.Setup().Unversioned && tr.steps[len(tr.steps)-1].wait == grace {
		// Nothing says when the renewal failed, so its grace has only just begun.
		tr.wantAfter(step{seats: 10}, unheard, "found past due")
		tr.Pass(grace)
	}
	if tr.account.Setup().OwnerOnlyInEvents {
		for _, id := range unheard.purchases {
			tr.Assign(id, unheard.subject)
		}
	}
}

// wantAfter checks that a customer has what a step leaves.
func (tr *trial) wantAfter(s step, who *customer, how string) {
	tr.T.Helper()
	e, want := tr.Entitlements(who.subject), s.seats
	if got := *e.Features["seats"].Limit; got != want || e.Has("pro") != (want > 0) {
		tr.T.Fatalf("%s: %d seats and plans %v, want %d seats\n%s", how, got, e.Plans, want, books.JSON(tr.Subject(who.subject).Purchases))
	}
	if s.offer == "" {
		return
	}
	held := slices.DeleteFunc(tr.Subject(who.subject).Purchases, func(p ledger.Purchase) bool { return !p.Access })
	if len(held) != 1 || held[0].Items[0].Offer != s.offer {
		tr.T.Fatalf("%s: want access through offer %s alone\n%s", how, s.offer, books.JSON(held))
	}
}

// wantNoOtherAlert leaves out those of whom Paidup has not been told all.
func (tr *trial) wantNoOtherAlert(untold []*customer) {
	open := slices.DeleteFunc(apptest.Get[ids.Page[alert.Alert]](tr.World, "/v1/alerts").Items, func(a alert.Alert) bool {
		return slices.ContainsFunc(untold, func(who *customer) bool { return who.subject == a.Subject })
	})
	if i := slices.IndexFunc(open, func(a alert.Alert) bool { return a.Code != tr.alert }); i >= 0 {
		tr.T.Errorf("alert %s is open: %s", open[i].Code, open[i].Message)
	}
	if tr.alert != "" && len(open) == 0 {
		tr.T.Errorf("alert %s is not open", tr.alert)
	}
}

// wantReceipts wants one for each payment but the old ones, which may have none.
func (tr *trial) wantReceipts(old []string) {
	sent := map[string]int{}
	for _, m := range tr.Mail.Sent() {
		sent[m.ID]++
	}
	for _, id := range tr.account.Charged() {
		key := "receipt:" + id + ":" + tr.account.Name
		if n := sent[key]; n > 1 || n == 0 && !slices.Contains(old, id) {
			tr.T.Fatalf("payment %s got %d receipts", id, n)
		}
		delete(sent, key)
	}
	if len(sent) > 0 {
		tr.T.Errorf("receipts were sent for what took no money: %v", sent)
	}
}
