package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/owners"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/sandbox/lemonsqueezyfake"
	"github.com/paidup-dev/paidup/internal/sandbox/paddlefake"
	"github.com/paidup-dev/paidup/internal/sandbox/stripefake"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// move is a seller who leaves Lemon Squeezy. At each provider, the nth customer is buyerN@example.com.
type move struct {
	site
	old, stripe, paddle apptest.Shop
}

func onBothMoves(t *testing.T, test func(t *testing.T, m *move)) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		w := apptest.NewWith(t, newDatabase(t), []books.Maker{lemonsqueezyfake.Account, stripefake.Account, paddlefake.Account},
			func(w *apptest.World) { w.Config.CheckoutConnection = "stripe" })
		m := &move{site: site{t: t}, old: w.Shop(0), stripe: w.Shop(1), paddle: w.Shop(2)}
		m.path = m.file(fmt.Sprintf("database = %q\ncheckout_connection = \"polar\"\n", w.Config.Database) + baseConfig +
			"[connections.stripe]\nprovider = \"stripe\"\nmode = \"sandbox\"\nwebhook_secrets = [\"env:UNUSED\"]\n")
		test(t, m)
	})
}

func (m *move) file(text string) string {
	path := filepath.Join(m.t.TempDir(), "file")
	m.old.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// sell returns the provider's id for a subscription of 4 seats. Customer 0 is a new one.
func (m *move) sell(s apptest.Shop, subject string, customer int, importedFrom string) string {
	sale := books.One(subject, books.Monthly, 4)
	buyer, _ := books.Nth(s.Account.State().Customers, customer)
	sale.Customer, sale.ImportedFrom = buyer.ID, importedFrom
	id, events := s.Sell(sale)
	s.Send(events...)
	return id
}

// moved cancels a subject's old subscription, and returns its buyer's ownerless one at Stripe.
func (m *move) moved(subject string) string {
	m.old.Send(m.old.Act(books.Cancel, m.sell(m.old, subject, 0, ""))...)
	return m.sell(m.stripe, "", 0, "")
}

// listed returns the ownerless purchases by the provider's id.
func (m *move) listed(flags ...string) map[string]owners.Ownerless {
	m.t.Helper()
	found := map[string]owners.Ownerless{}
	for _, o := range decode[struct{ Items []owners.Ownerless }](m.t, m.run(append(flags, "--json")...).want(0).stdout).Items {
		found[o.ProviderID] = o
	}
	return found
}

func (m *move) assign(text string, flags ...string) result {
	return m.run(append([]string{"assign", "--file", m.file(text), "--reason", "left lemon squeezy"}, flags...)...)
}

func wantSuggestion(t *testing.T, o owners.Ownerless, match owners.Match, subject string, evidence ...string) {
	t.Helper()
	apptest.Want(t, "the suggestion for "+o.ProviderID, string(o.Match)+" "+o.Subject, string(match)+" "+subject)
	apptest.WantText(t, o.Evidence, evidence...)
}

func TestOwnersSuggestsByEmailAndAssignsNothing(t *testing.T) {
	onBothMoves(t, func(t *testing.T, m *move) {
		m.run("owners").want(0).shows("Every purchase that gives access has a subject")
		var moved []string
		for _, subject := range []string{"acme", "beta", "gamma", "gone"} {
			moved = append(moved, m.moved(subject))
		}
		m.old.Send(m.old.Tick(32 * apptest.Day)...)
		m.sell(m.old, "beta-labs", 2, "")
		m.sell(m.old, "", 3, "")
		m.run("erase", "gone").want(0)
		stranger, ended := m.sell(m.stripe, "", 0, ""), m.sell(m.stripe, "", 0, "")
		m.stripe.Send(m.stripe.Act(books.Revoke, ended)...)

		list := m.listed("owners")
		apptest.Want(t, "purchases listed", len(list), 6)
		wantSuggestion(t, list[moved[0]], owners.ByEmail, "acme", "at lemonsqueezy (subject acme)")
		wantSuggestion(t, list[moved[1]], owners.Several, "", "(subject beta)", "(subject beta-labs)")
		wantSuggestion(t, list[moved[2]], owners.Several, "", "(subject gamma)", "(no subject)")
		wantSuggestion(t, list[moved[3]], owners.None, "")
		wantSuggestion(t, list[stranger], owners.None, "", "No subject's purchase")
		m.run("owners").want(0, "stripe team Buyer 1 buyer1@example.com acme email").shows("With no subject: 6.", "by email: 1.")
		m.old.Settle()
		m.old.WantSeats("acme", 0)
	})
}

func TestOwnersSuggestsByOldID(t *testing.T) {
	onBothMoves(t, func(t *testing.T, m *move) {
		m.sell(m.old, "same-email", 0, "")
		// The two fakes number their subscriptions alike.
		m.sell(m.paddle, "same-email", 0, "")
		acme, nobodys := m.sell(m.old, "acme", 0, ""), m.sell(m.old, "", 0, "")
		atStripe, waiting := m.sell(m.stripe, "", 0, ""), m.sell(m.paddle, "", 0, nobodys)
		lost, events := m.paddle.Sell(books.Sale{Items: []books.Item{{Product: books.Monthly, Quantity: 1}}, ImportedFrom: "404"})
		m.paddle.Send(slices.DeleteFunc(events, func(e books.Event) bool { return !strings.HasPrefix(e.Type, "subscription.") })...)

		list := m.listed("owners")
		wantSuggestion(t, list[lost], owners.None, "", "email is not known")
		list = m.listed("owners", "--evidence", m.file(fmt.Sprintf("Purchase;Old ID;Email\n%s;%s;\n%s;;BUYER2@example.com\n", list[atStripe].Purchase, acme, lost)))
		wantSuggestion(t, list[atStripe], owners.ByOldID, "acme", "old id "+acme)
		wantSuggestion(t, list[waiting], owners.None, "", list[nobodys].Purchase+" at lemonsqueezy (no subject)")
		wantSuggestion(t, list[lost], owners.ByEmail, "acme", "No other connection has a subscription with its old id 404")
		m.run("owners", "--evidence", m.file("purchase,old_id\n"+lost+",2.0\n")).want(1, "took this id for a number")
		m.run("owners", "--evidence", m.file("purchase,old\n")).want(1, "old_id or email")
		m.run("owners", "--evidence", m.file("purchase,email\nsub_0,a@example.com\npur_1,nobody\n")).want(1, "2 bad rows", "no purchase", "one address")

		m.assign("purchase,subject\n" + list[nobodys].Purchase + ",beta\n").want(0)
		m.old.Settle()
		m.run("explain", waiting).want(0, "belongs to beta because it continues")
	})
}

func TestAReviewedFileIsAssignedOnceAndTakesNothingAway(t *testing.T) {
	onBothMoves(t, func(t *testing.T, m *move) {
		var moved []string
		for _, subject := range []string{"acme", "=1+1", "beta", " padded"} {
			moved = append(moved, m.moved(subject))
		}
		m.old.Send(m.old.Tick(32 * apptest.Day)...)
		path := filepath.Join(t.TempDir(), "owners.csv")
		m.run("owners", "--csv", path).want(0)
		m.run("owners", "--csv", path).want(1, "never overwritten")
		written, err := os.ReadFile(path)
		m.old.Must(err)
		text := string(written)
		apptest.WantText(t, text, ",'=1+1,email,", "A cell cannot hold that subject")
		m.run("assign", moved[2], "since", "--reason", "x").want(0)

		m.assign(text, "--dry-run").want(0, "To assign 2", `stays with its owner "since"`, "no subject given 1")
		m.old.WantSeats("acme", 0)
		m.assign(text).want(0, "Assigned 2", "never seen 0", "another owner 1")
		for subject, seats := range map[string]int64{"acme": 4, "=1+1": 4, "since": 4, "beta": 0, "padded": 0} {
			m.old.WantSeats(subject, seats)
		}
		m.assign(text).want(0, "Assigned 0", "or repeated 2")
		apptest.Want(t, "entries in history", strings.Count(m.run("explain", "acme").want(0, "left lemon squeezy").stdout, "ssigned subscription"), 1)

		m.assign("purchase,subject\n"+moved[3]+",buyer4@example.com\n", "--dry-run").want(0, "looks like a buyer", "never seen 1")
		m.old.Hold("free_user", "projects", "site")
		m.assign("purchase,subject\n"+moved[3]+",free_user\n", "--dry-run").want(0, "never seen 0")
	})
}

func TestOneBadRowStopsAWholeFile(t *testing.T) {
	onBothMoves(t, func(t *testing.T, m *move) {
		m.sell(m.old, "007", 0, "")
		m.sell(m.old, "zo\u00eb", 0, "")
		m.run("erase", "gone").want(0)
		good, other := m.sell(m.stripe, "", 0, ""), m.sell(m.stripe, "", 0, "")
		for row, want := range map[string]string{
			"pur_999,beta":        "there is no purchase",
			good + ",beta":        `line 2 gives it to "acme"`,
			other + ",gone":       "would erase the purchase's buyer",
			other + ",7":          `knows only "007"`,
			other + ",zoe\u0308":  "knows only",
			other + ",Zo\u00eb":   "knows only",
			other + ",1.2E+17":    "dropped digits",
			other + ",beta,sub_0": "from another database",
			other + `,"beta`:      "never closed",
		} {
			m.assign("purchase,subject,provider_id\n"+good+",acme\n"+row+"\n").want(1, "nothing was assigned", "line 3", want)
		}
		m.assign("purchase,subject\n").want(1, "no rows")
		m.run("assign", good, "acme", "--dry-run", "--reason", "x").want(2, "needs --file")
		m.run("assign", good, "--reason", "x").want(2, "a purchase and a subject")
		m.assign("", good, "acme").want(2, "--file takes no purchase")
		apptest.Want(t, "purchases with no subject", len(m.listed("owners")), 2)
	})
}
