package console

import (
	"cmp"
	"context"
	"net/url"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/ledger"
)

func (c *console) erase() action {
	return action{
		section: "subjects", title: "Erase this person's details?", button: "Erase for good", careful: true, danger: true, about: []string{"subject", "buyer"},
		text: "This removes the names, emails, event payloads and receipt texts that Paidup holds for the customers below, and keeps none for them again. " +
			"Erasing a subject also removes its holders' labels, and keeps their ids and seats. " +
			"It cannot be undone. Ids, amounts, access and operators' reasons stay, and so does all that is in backups, in exports and at the provider. " +
			"A later event that names no customer, such as a new checkout, is stored whole.",
		fields: []field{{name: "reason", label: "Reason", hint: "Kept in history, so leave the person's details out of it.", optional: true}},
		look:   c.lookAtErasure,
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			request, err := c.eraseRequest(ctx, form)
			if err != nil {
				return result{}, err
			}
			e, err := c.Ledger.Erase(ctx, request, actor)
			next := subjectLink(cmp.Or(request.Subject, request.Buyer))
			if billing.EmailIn(request.Buyer) != "" {
				// The email leads nowhere now.
				next = "search"
			}
			switch {
			case e.Labels > 0:
				return done("Erased the details of %s, %s, and the labels of %s.",
					count(e.Customers, "customer"), count(e.Payloads, "payload"), count(e.Labels, "holder")).then(next), err
			case e.Customers+e.Payloads == 0:
				return needless("Nothing was erased, since no customer is known for %s. Any that turns up will be erased.", e.Subject).then(next), err
			case e.Customers == 0:
				return done("No customer matched. Erased %s that named this person.", count(e.Payloads, "payload")).then(next), err
			}
			return done("Erased the details of %s, and %s.", count(e.Customers, "customer"), count(e.Payloads, "payload")).then(next), err
		},
	}
}

// eraseRequest never makes a subject of an email, which would keep it for good.
func (c *console) eraseRequest(ctx context.Context, form url.Values) (ledger.EraseRequest, error) {
	r := ledger.EraseRequest{Subject: form.Get("subject"), Buyer: form.Get("buyer"), Reason: form.Get("reason"), Shown: form.Get("shown")}
	isBuyer, err := c.Ledger.NamesBuyer(ctx, r.Subject)
	if isBuyer || r.Buyer != "" {
		r.Subject, r.Buyer = "", cmp.Or(r.Buyer, r.Subject)
	}
	return r, err
}

func (c *console) lookAtErasure(ctx context.Context, form url.Values, s *screen) error {
	request, err := c.eraseRequest(ctx, form)
	if err != nil {
		return err
	}
	customers, err := c.Ledger.ToErase(ctx, request)
	if err != nil {
		return err
	}
	labels, err := c.Usage.DB.CountLabels(ctx, request.Subject)
	if err != nil {
		return err
	}
	inStores, err := c.Usage.DB.PayloadsOfStorePurchases(ctx, request.Subject)
	if err != nil {
		return err
	}
	s.shown = []string{"shown", ledger.Fingerprint(customers)}
	s.tell("Subject", request.Subject)
	for _, customer := range customers {
		s.tell("Customer", buyerText(ledger.BuyerOf(customer), customer.ID)+", at "+customer.Connection)
	}
	if labels > 0 {
		s.tell("Labels", "Those of "+count(labels, "holder"))
	}
	if len(inStores) > 0 {
		s.tell("App stores", count(len(inStores), "payload")+" about its purchases")
	}
	switch {
	case len(customers) > 0 || labels > 0 || len(inStores) > 0:
	case request.Buyer != "":
		s.tell("Email", request.Buyer)
		s.warn("No customer has this email. Paidup can only look for it in events that name no customer, such as unfinished checkouts, and will not remember it.")
	default:
		s.warn("No customer is known for this subject; check its spelling. If you go on, Paidup keeps the id, and erases any customer who turns up for it.")
	}
	return nil
}
