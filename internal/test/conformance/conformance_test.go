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
	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/fakes"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var every = flag.Int("every", 4, "try every order of a life with up to `N` events that differ")

// eachProvider runs a test for each fake, on each database.
func eachProvider(t *testing.T, test func(t *testing.T, newAccount books.Maker, newDatabase storetest.Kind)) {
	t.Parallel()
	for _, newAccount := range fakes.All {
		t.Run(fakes.Setup(newAccount).Provider, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) { test(t, newAccount, newDatabase) })
		})
	}
}

func TestLivesWithoutAToken(t *testing.T) { testLives(t, false) }
func TestLivesWithAToken(t *testing.T)    { testLives(t, true) }

func testLives(t *testing.T, token bool) {
	eachProvider(t, func(t *testing.T, newAccount books.Maker, newDatabase storetest.Kind) {
		for _, l := range lives {
			if l.fits(fakes.Setup(newAccount), token) {
				t.Run(l.name, func(t *testing.T) { newTrial(t, newDatabase(t), newAccount, token, l).run() })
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
		apptest.Connection(func(c *config.Connection) { c.PastDueGrace = new(grace) })(w)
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
	var arrivals [][]int
	if !store.IsPostgres(tr.Config.Database) && (!tr.token || !tr.fits(tr.account.Setup(), false)) {
		arrivals = orders(len(tr.telling), *every)
	}
	c := newCast(tr.T, tr.account.Account, tr.Clock, 4+len(arrivals))
	prompt, unheard, backwards, atOnce, shuffled := c.customers[0], c.customers[1], c.customers[2], c.customers[3], c.customers[4:]

	// old holds the payments that may be too old for a receipt when the held events came.
	var old []string
	for _, s := range tr.steps {
		before, charged := tr.Clock.Now(), tr.account.Charged()
		if c.play(s); tr.Clock.Now().Sub(before) > time.Hour {
			old = charged
		}
		tr.Send(tr.account, prompt.events...)
		prompt.events = nil
		tr.Settle()
		if !tr.has(tr.account.Setup().Unannounced) {
			tr.wantSeats(prompt, s.seats, fmt.Sprintf("told at once, after %q", s.Verb))
		}
	}

	tr.sendBackwards(backwards.events)
	tr.sendAtOnce(atOnce.events)
	for i, who := range shuffled {
		tr.sendInOrder(who.events, arrivals[i])
	}
	tr.Settle()
	tr.WantFinished()
	want := tr.steps[len(tr.steps)-1].seats
	wantAll := func() {
		tr.wantSeats(prompt, want, "told at once")
		tr.wantSeats(backwards, want, "told backwards")
		tr.wantSeats(atOnce, want, "told all at one moment")
		for i, who := range shuffled {
			tr.wantSeats(who, want, "told "+tr.describe(who.events, arrivals[i]))
		}
	}
	if !tr.has(tr.account.Setup().Unannounced) {
		wantAll()
	}
	tr.wantNoOtherAlert()

	if !tr.token {
		tr.Send(tr.account, unheard.events...)
	} else {
		tr.reconcile(unheard)
	}
	tr.Settle()
	tr.wantSeats(unheard, want, "told late or never")
	wantAll()
	tr.wantReceipts(old)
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
	if tr.account.Setup().Unversioned && tr.steps[len(tr.steps)-1].wait == grace {
		// Nothing says when the renewal failed, so its grace has only just begun.
		tr.wantSeats(unheard, 10, "found past due")
		tr.Pass(grace)
	}
	if tr.account.Setup().OwnerOnlyInEvents {
		for _, id := range unheard.purchases {
			tr.Assign(id, unheard.subject)
		}
	}
}

func (tr *trial) wantSeats(who *customer, want int64, how string) {
	tr.T.Helper()
	e := tr.Entitlements(who.subject)
	if got := *e.Features["seats"].Limit; got != want || e.Has("pro") != (want > 0) {
		tr.T.Fatalf("%s: %d seats and plans %v, want %d seats\n%s", how, got, e.Plans, want, books.JSON(tr.Subject(who.subject).Purchases))
	}
}

func (tr *trial) wantNoOtherAlert() {
	open := apptest.Get[ids.Page[alert.Alert]](tr.World, "/v1/alerts").Items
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
