package saas_test

import (
	"net/http"

	"github.com/chromedp/chromedp"

	"github.com/paidup-dev/paidup/internal/test/browsertest"
)

func (c customer) invite(names ...string) {
	c.t.Helper()
	for _, name := range names {
		c.Run(chromedp.SetValue("[name=email]", name+"@example.com"))
		c.Press("Invite")
	}
}

// The trial's three members now share two seats.
func runOutOfSeats(c customer) {
	c.Press("Members")
	c.Shows("main", "3 invited, for 2 seats", "bob@example.com Active", "cy@example.com Inactive")
	c.Press("Remove")
	c.Shows("table", "!ada@", "cy@example.com Active")
	c.invite("dee")
	c.Shows("[role=alert]", "dee@example.com was not invited, since no seat is free")
	c.Shows("table", "!dee@")
	c.FitsAPhone()
}

func useTheNewSeats(c customer) {
	c.Press("Members")
	c.invite("dee")
	c.Shows("main", "3 invited, for 5 seats", "dee@example.com Active")
}

func (c customer) writeWithKey(key string) {
	c.t.Helper()
	browsertest.Evaluate[string](c.Tab, `document.querySelector("[name=key]").value = %q`, key)
	c.Press("Write a summary")
}

func runOutOfCredits(c customer) {
	c.Press("Summaries")
	c.Shows("#credits", "Credits left: 1000.")
	key := browsertest.Evaluate[string](c.Tab, `document.querySelector("[name=key]").value`)
	c.Press("Write a summary")
	c.writeWithKey(key)
	c.Shows("main", "Credits left: 900.", "Summary 1", "!Summary 2")

	for range 8 {
		c.Press("Write a summary")
	}
	// Another tab spends the last credits while this one still shows its form.
	status := browsertest.Evaluate[int](c.Tab, `{
		const other = new XMLHttpRequest();
		other.open("POST", "/summaries", false);
		other.send(new URLSearchParams({key: "another tab"}));
		other.status
	}`)
	if status != http.StatusOK {
		c.t.Fatalf("the other tab was answered %d", status)
	}
	c.Press("Write a summary")
	c.Shows("main", "Credits left: 0.", "too few credits", "Summary 10", "!Summary 11")
	c.FitsAPhone()

	c.Press("Buy a credit pack")
	c.Press("Pay")
	c.Shows("main", "Credits left: 500, with 500 from packs", "!nothing to renew")
	c.Press("Write summaries")
	c.Press("Write a summary")
	c.Shows("main", "Credits left: 400", "Summary 11")
}
