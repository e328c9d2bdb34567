package console

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
)

// assign starts from a purchase.
func (c *console) assign() action {
	return action{
		section: "subjects", title: "Assign this purchase", button: "Assign", careful: true, about: []string{"purchase"},
		text:   "An assignment outranks all that the provider says, now and later.",
		fields: []field{subjectField, reasonField},
		look:   c.lookAtAssignment,
		do:     c.doAssign,
	}
}

// claim is assign, starting from a subject.
func (c *console) claim() action {
	a := c.assign()
	a.title, a.about = "Assign a purchase", []string{"subject"}
	a.fields = []field{{name: "purchase", label: "Purchase", hint: "The provider's id for the subscription or order, or Paidup's."}, reasonField}
	a.look = func(ctx context.Context, form url.Values, s *screen) error {
		s.tell("Give it to", form.Get("subject"))
		if form.Get("purchase") == "" {
			return nil
		}
		return c.lookAtAssignment(ctx, form, s)
	}
	return a
}

func (c *console) lookAtAssignment(ctx context.Context, form url.Values, s *screen) error {
	p, err := c.Ledger.Purchase(ctx, form.Get("purchase"))
	if err != nil {
		return err
	}
	subject := form.Get("subject")
	s.shown = append(s.shown, "shown", form.Get("purchase"), "from", p.Subject)
	s.tell("Belongs to", cmp.Or(p.Subject, "Nobody"))
	if p.Subject != "" && p.Subject != subject {
		s.button = "Move it"
		s.warn("This now belongs to %s, who loses it if you go on. Move it?", p.Subject)
	}
	if err := cmp.Or(c.tellPurchase(ctx, p, s), c.doubtSubject(ctx, form, s)); err != nil || subject == "" {
		return err
	}
	erases, err := c.Ledger.WouldErase(ctx, p.ID, subject)
	if erases {
		s.button, s.danger, s.shown = "Assign and erase", true, append(s.shown, "erases", subject)
		s.warn("%s was erased. Giving it this purchase also erases the buyer's name, email and payloads, which cannot be undone.", subject)
	}
	return err
}

func (c *console) doAssign(ctx context.Context, form url.Values, actor string) (result, error) {
	if err := c.checkMeant(ctx, form); err != nil {
		return result{}, err
	}
	// What a form showed of one purchase is no consent about another. With nothing shown,
	// the assignment may take from nobody and erase nobody.
	a := ledger.Assignment{Purchase: form.Get("purchase"), Subject: form.Get("subject"), Reason: form.Get("reason"), From: new(""), UnlessErased: true}
	if form.Get("shown") == a.Purchase {
		a.From, a.UnlessErased = new(form.Get("from")), form.Get("erases") != a.Subject
	}
	p, err := c.Ledger.Assign(ctx, a, actor)
	if code := fault.CodeOf(err); code == ledger.OwnerChanged || code == ledger.SubjectErased {
		return result{}, errAskAgain
	}
	text := fmt.Sprintf("The %s now belongs to %s.", bought(p.Purchase), p.Subject)
	if p.Former != "" && p.Former != p.Subject {
		text += fmt.Sprintf(" It was taken from %s.", p.Former)
	}
	if p.BuyerErased {
		text += " Its buyer's details were erased."
	}
	return done("%s", text).then(subjectLink(p.Subject)), err
}

// tellPurchase says what was bought, and by whom.
func (c *console) tellPurchase(ctx context.Context, p ledger.Purchase, s *screen) error {
	buyer, err := c.Ledger.Buyer(ctx, p.ID)
	s.tell("Purchase", fmt.Sprintf("%s at %s, %s", capital(bought(p)), p.Connection, strings.ReplaceAll(string(p.Status), "_", " ")))
	s.tell("Buyer", buyerText(buyer, p.CustomerID))
	s.tell("Its id", p.ProviderID)
	return err
}
