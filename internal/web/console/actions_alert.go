package console

import (
	"cmp"
	"context"
	"net/url"
)

func (c *console) dismiss() action {
	return action{
		section: "alerts", title: "Dismiss this alert?", button: "Dismiss", careful: true, about: []string{"alert"},
		text:   "Nothing is repaired by this. The alert returns only if its cause happens again.",
		fields: []field{reasonField},
		look:   c.lookAtAlert,
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			if form.Get("shown") == "" {
				return result{}, errAskAgain
			}
			a, err := c.Alerts.DismissShown(ctx, form.Get("alert"), form.Get("shown"), actor, form.Get("reason"))
			return done("Dismissed: %s.", repairFor(a).title), err
		},
	}
}

func (c *console) lookAtAlert(ctx context.Context, form url.Values, s *screen) error {
	a, err := c.Alerts.Get(ctx, form.Get("alert"))
	if err != nil {
		return err
	}
	p, err := c.Ledger.PurchaseBehind(ctx, a.Purchase)
	s.shown, s.moot = []string{"shown", a.Digest}, !a.Open
	s.tell("Alert", repairFor(a.Alert).title)
	s.tell("It says", a.Message)
	s.tell("Subject", cmp.Or(a.Subject, p.Subject))
	switch {
	case a.DismissedBy != "":
		s.warn("It was dismissed already, by %s, because: %s", a.DismissedBy, a.Reason)
	case !a.Open:
		s.warn("It has closed already, since its cause is gone.")
	}
	if err != nil || p.ID == "" {
		buyer, errBuyer := c.buyerOfAlert(ctx, a.Alert)
		s.tell("Buyer", buyerText(buyer, ""))
		s.tell("Connection", a.Connection)
		return cmp.Or(err, errBuyer)
	}
	return c.tellPurchase(ctx, p, s)
}
