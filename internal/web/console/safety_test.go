package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

var (
	pageAddresses = []string{
		"", "?by=hour", "alerts", "search", "search?q=x", "subject?id=x", "events", "reconciliations", "pushes", "receipts", "catalog", "notifications", "keys",
		"subjects", "stats", "stats?of=year",
	}
	actions = []string{
		"grant", "revoke", "assign", "claim", "erase", "dismiss", "retry-event", "replay-event", "abandon-event", "retry-events",
		"reconcile", "push", "push-all", "retry-receipt", "retry-receipts",
	}
)

const markup = `</title>"'><img src=x onerror=document.title='ran'><script>document.title='ran'</script>/?#&%2F`

func TestAnotherSiteCannotWrite(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		grant := form("subject", "acme", "what", "plan:team", "reason", "x", "confirm", "yes", "key", apptest.AdminKey)
		for _, action := range append(actions, "sign-in", "sign-out") {
			for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://example.com"}} {
				req := o.request(http.MethodPost, action, grant)
				req.Header.Set(header[0], header[1])
				o.send(req).want(http.StatusForbidden, "another site")
			}
		}
		// A link, which any site can make, only opens the form.
		o.get("grant?" + grant.Encode()).shows("Grant a plan")
		o.WantSeats("acme", 0)
	})
}

var (
	addresses = regexp.MustCompile(` (?:href|src)="([^"#]+)"`)
	inline    = regexp.MustCompile(`<style|<script>|<[^<>"]*("[^"]*"[^<>"]*)* (style|on\w+)=`)
)

// Every link is followed, through a database whose every text is markup.
func TestEveryLinkLeadsToAPageThatKeepsTextAsText(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		sell(o.World, books.Customer{ExternalID: markup, Name: markup, Email: "a@example.com"})
		sell(o.World, books.Customer{Name: markup, Email: "b@example.com"})
		o.Deliver(books.Event{ID: "<script>", Body: []byte(markup)})
		o.post("grant", "subject", markup, "what", "feature:pro", "reason", markup).shows(markup)
		o.Reconcile("")

		seen, withMarkup := map[string]bool{}, 0
		for queue := []string{o.base}; len(queue) > 0; queue = queue[1:] {
			p := o.get(queue[0]).shows()
			if !strings.HasPrefix(p.header.Get("Content-Security-Policy"), "default-src 'none';") {
				t.Errorf("%s has no strict policy", p.url)
			}
			if !strings.HasPrefix(p.header.Get("Content-Type"), "text/html") {
				continue
			}
			if strings.Contains(p.html, "<img src=x") || inline.MatchString(p.html) || p.header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s lets markup through, or may be cached:\n%s", p.url, p.html)
			}
			if strings.Contains(words(p.html), markup) {
				withMarkup++
			}
			for _, found := range addresses.FindAllStringSubmatch(p.html, -1) {
				if to := p.resolve(found[1]); !strings.HasPrefix(to, o.base) {
					t.Errorf("%s leads out, to %s", p.url, to)
				} else if !seen[to] {
					seen[to], queue = true, append(queue, to)
				}
			}
		}
		if withMarkup < 10 {
			t.Errorf("only %d of %d pages show the markup as text", withMarkup, len(seen))
		}
	}, apptest.WithToken, apptest.WithReceipts, withTarget(http.StatusInternalServerError))
}

func TestSecretsInAPayloadAreMasked(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		const secret = "polar_c_0123456789abcdef"
		o.Deliver(books.Event{ID: "json", Body: []byte(`{"type":"checkout.created","data":{"client_secret":"` + secret + `","link":"/c/` + secret + `"}}`)})
		o.Deliver(books.Event{ID: "text", Body: []byte(`<cut "client_secret":"` + secret + `"`)})
		for _, id := range []string{"json", "text"} {
			o.get("event?id="+id).shows("client_secret", "[masked]").lacks(secret)
		}
	})
}

func TestDestructiveActionsAskFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		purchase := sell(o.World, books.Customer{ExternalID: "acme", Name: "Acme Ltd", Email: "a@example.com"})
		sell(o.World, books.Customer{Email: "nobody@example.com"})
		o.post("grant", "subject", "acme", "what", "feature:seats", "amount", "9", "reason", "x")
		failSale(o.World)
		failed := o.Events("failed")[0].ID
		storetest.Exec(t, o.Config.Database, `UPDATE receipts SET state = 'refused', next_at = NULL`)
		for action, question := range map[string]string{
			"erase": "cannot be undone", "revoke": "Revoke this grant?", "abandon-event": "Abandon this event?", "assign": "loses it", "claim": "loses it",
			"push-all": "Push every subject again?", "dismiss": "Dismiss this alert?", "retry-receipt": "Send this receipt?",
		} {
			subject := map[bool]string{true: "other", false: "acme"}[question == "loses it"]
			o.post(action, "subject", subject, "grant", "gr_1", "alert", "al_1", "event", failed, "purchase", purchase, "receipt", "rcp_1", "reason", "x").shows(question)
		}
		o.subject("acme").shows("Acme Ltd")
		o.WantSeats("acme", 9)
		o.WantSeats("other", 0)
		apptest.Want(t, "failed events", len(o.Events("failed")), 1)
	}, apptest.WithReceipts)
}

func TestBadInputGetsAnExplanation(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		for address, phrase := range map[string]string{
			"event?id=ev_9": "no event", "reconciliation?id=%00": "no reconciliation", "events?state=odd": "State must be",
			"alerts?cursor=x": "cursor", "receipts?state=%ff": "State must be", "subject": "Give a subject", "search?q=a%00b": "one line",
			"events?type=%zz": "damaged", "nowhere": "no page",
		} {
			if p := o.get(address); p.status/100 != 4 || !strings.Contains(words(p.html), phrase) {
				t.Errorf("%s: %d %s", address, p.status, words(p.html))
			}
		}
		for _, action := range actions {
			for _, value := range []string{"", "\x00\xff"} {
				p := o.post(action, "confirm", "yes", "subject", value, "event", value, "purchase", value, "connection", value, "reason", "x"+value)
				if p.status >= 500 {
					t.Errorf("%s with %q: %d %s", action, value, p.status, words(p.html))
				}
			}
		}
		o.post("grant", "reason", strings.Repeat("x", 100_000)).want(http.StatusBadRequest, "too long")
	})
}

func TestADatabaseThatFailsLosesNothingTyped(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		mend := storetest.Break(o.T, o.Config.Database, "grants", "true")
		failed := o.subject("acme").press("Grant").press("Grant", "what", "plan:team", "amount", "4", "reason", "pilot")
		mend()
		failed.want(http.StatusServiceUnavailable, "cannot use its database").press("Grant", "what", "plan:team").shows("pilot")
		o.WantSeats("acme", 4)
	})
}
