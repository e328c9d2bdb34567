package console

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

func (c *console) grant() action {
	return action{
		section: "search", title: "Grant a plan or a feature", button: "Grant", about: []string{"subject"},
		text: "A grant combines with purchases as another purchase would, so it can only add. Nobody is charged.",
		more: c.grantable,
		fields: []field{
			{name: "amount", label: "Seats or limit", hint: `A plan's seats, where the default is 1. For a limit, a number or "unlimited".`, optional: true},
			{name: "until", label: "Last day", hint: "It ends with that day, in UTC. Leave it empty for no end.", kind: "date", optional: true},
			reasonField,
		},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			request, err := grantRequest(form)
			if err != nil {
				return result{}, err
			}
			// The same form sent twice grants once, and a corrected one is a new request.
			var once string
			if form.Get("once") != "" {
				once = form.Encode()
			}
			g, err := c.Grants.Add(ctx, request, actor, once)
			return done("Granted %s.", gives(g)).then(subjectLink(g.Subject)), err
		},
	}
}

func (c *console) grantable(ctx context.Context) ([]field, error) {
	revision, err := c.Ledger.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	what := field{name: "what", label: "Give", choices: []choice{{"", "Choose…"}}}
	for _, plan := range names(revision.Plans) {
		if plan != revision.Default {
			what.choices = append(what.choices, choice{"plan:" + plan, "Plan " + plan})
		}
	}
	for _, feature := range names(revision.Features) {
		what.choices = append(what.choices, choice{"feature:" + feature, fmt.Sprintf("Feature %s (%s)", feature, featureKind(revision.Features[feature]))})
	}
	return []field{what}, nil
}

func grantRequest(form url.Values) (r grant.Request, err error) {
	r = grant.Request{Subject: form.Get("subject"), Reason: form.Get("reason")}
	if r.Until, err = sheet.ParseUntil(form.Get("until")); err != nil {
		return r, fault.New(fault.Invalid, "invalid_grant", "the last day %w", err)
	}
	var amount *int64
	if text := form.Get("amount"); strings.EqualFold(text, "unlimited") {
		r.Unlimited = true
	} else if text != "" {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return r, fault.New(fault.Invalid, "invalid_grant", `%.40q is not a number of seats or a limit; write digits alone, or "unlimited"`, text)
		}
		amount = &n
	}
	if kind, name, _ := strings.Cut(form.Get("what"), ":"); kind == "plan" {
		r.Plan, r.Quantity = name, amount
	} else {
		r.Feature, r.Limit = name, amount
	}
	return r, nil
}

func (c *console) revoke() action {
	return action{
		section: "search", title: "Revoke this grant?", button: "Revoke", careful: true, danger: true, about: []string{"subject", "grant"},
		text:   "The subject loses what only this grant gives, at once. Purchases and other grants stay.",
		fields: []field{optionalReason},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			g, err := c.Grants.Revoke(ctx, form.Get("grant"), actor, form.Get("reason"))
			return done("Revoked %s.", gives(g)).then(subjectLink(g.Subject)), err
		},
	}
}

var subjectField = field{name: "subject", label: "Subject", hint: "Your application's own id for the user, team or licence."}

// assign starts from a purchase.
func (c *console) assign() action {
	return action{
		section: "search", title: "Assign this purchase", button: "Assign", careful: true, about: []string{"purchase"},
		text:   "A subject that holds the purchase now loses it. An assignment outranks all that the provider says, now and later.",
		fields: []field{subjectField, reasonField},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			p, err := c.Ledger.Assign(ctx, form.Get("purchase"), form.Get("subject"), actor, form.Get("reason"))
			return done("The %s now belongs to %s.", p.Kind, p.Subject).then(subjectLink(p.Subject)), err
		},
	}
}

// claim is assign, starting from a subject.
func (c *console) claim() action {
	a := c.assign()
	a.title, a.about = "Assign a purchase", []string{"subject"}
	a.fields = []field{{name: "purchase", label: "Purchase", hint: "The provider's id for the subscription or order, or Paidup's."}, reasonField}
	return a
}

func (c *console) erase() action {
	return action{
		section: "search", title: "Erase this person's details?", button: "Erase for good", careful: true, danger: true, about: []string{"subject"},
		text: "This removes the names, email addresses and payloads of the subject's customers, and strips whatever arrives for them later. " +
			"Ids and access stay. It cannot be undone.",
		fields: []field{optionalReason},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			e, err := c.Ledger.Erase(ctx, form.Get("subject"), actor, form.Get("reason"))
			return done("Erased the details of %s, and %s.", count(e.Customers, "customer"), count(e.Payloads, "payload")).then(subjectLink(e.Subject)), err
		},
	}
}
