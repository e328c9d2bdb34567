package console

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/grant"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
)

func (c *console) grant() action {
	return action{
		section: "subjects", title: "Grant a plan or a feature", button: "Grant", about: []string{"subject"},
		text: "A grant combines with purchases as another purchase would, so it can only add. Nobody is charged.",
		look: c.lookAtGrantee,
		fields: []field{
			{name: "amount", label: "Seats, limit or amount", hint: `A plan's seats, where the default is 1. For a limit or an allowance, a number or "unlimited". For a pack, its amount.`, optional: true},
			untilField,
			reasonField,
		},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			if form.Has("typed") {
				form.Set("subject", strings.TrimSpace(form.Get("subject")))
			}
			request, err := grantRequest(form)
			if err := cmp.Or(err, c.checkMeant(ctx, form)); err != nil {
				return result{}, err
			}
			// The same form sent twice grants once, and a corrected one is a new request.
			var once string
			if form.Get("once") != "" {
				once = form.Encode()
			}
			g, err := c.Grants.Add(ctx, request, actor, once)
			if g.State != "active" {
				return needless("This form has made its grant before, and that is %s now.", g.State).then(subjectLink(g.Subject)), err
			}
			return done("Granted %s to %s.", c.describe(ctx, g), g.Subject).then(subjectLink(g.Subject)), err
		},
	}
}

// lookAtGrantee asks for the subject where none came with the link, or a buyer came in its place.
func (c *console) lookAtGrantee(ctx context.Context, form url.Values, s *screen) error {
	revision, err := c.Ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	what := field{name: "what", label: "Give", choices: []choice{{"", "Choose…"}}}
	for _, plan := range names(revision.Plans) {
		if plan != revision.Default {
			what.choices = append(what.choices, choice{"plan:" + plan, "Plan " + plan})
		}
	}
	for _, feature := range names(revision.Features) {
		noun := "Feature"
		if revision.Features[feature].IsMeter() {
			noun, what.choices = "Allowance of", append(what.choices, choice{"pack:" + feature, fmt.Sprintf("Pack of %s (spent once)", feature)})
		}
		what.choices = append(what.choices, choice{"feature:" + feature, fmt.Sprintf("%s %s (%s)", noun, feature, featureKind(revision.Features[feature]))})
	}
	s.fields = append([]field{what}, s.fields...)

	err = c.doubtSubject(ctx, form, s)
	if form.Get("subject") == "" || form.Has("typed") || len(s.warnings) > 0 {
		s.about, s.fields, s.shown = nil, append([]field{subjectField}, s.fields...), append(s.shown, "typed", "yes")
		return err
	}
	held, errHeld := c.Ledger.Entitlements(ctx, form.Get("subject"))
	if err := cmp.Or(err, errHeld); err != nil {
		return err
	}
	s.tell("Subject", form.Get("subject"))
	s.tell("Has now", cmp.Or(strings.Join(held.Plans, ", "), "No plan"))
	if held.Version != 0 {
		return nil
	}
	used, err := c.Usage.DB.HasUsage(ctx, form.Get("subject"))
	if !used {
		s.warn("Paidup has never seen this subject. The grant counts only if your application asks for exactly this id.")
	}
	return err
}

func grantRequest(form url.Values) (r grant.Request, err error) {
	r = grant.Request{Subject: form.Get("subject"), Reason: form.Get("reason")}
	r.Until, err = lastDay(form)
	if err != nil {
		return r, err
	}
	kind, name, _ := strings.Cut(form.Get("what"), ":")
	if kind == "pack" {
		r.Feature = name
		r.Amount, err = packAmount(form.Get("amount"))
		return r, err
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
	if kind == "plan" {
		r.Plan, r.Quantity = name, amount
	} else {
		r.Feature, r.Limit = name, amount
	}
	return r, nil
}

func (c *console) revoke() action {
	return action{
		section: "subjects", title: "Revoke this grant?", button: "Revoke", careful: true, danger: true, about: []string{"grant"},
		text:   "The subject loses what only this grant gives, at once. Purchases and other grants stay.",
		fields: []field{optionalReason},
		look: func(ctx context.Context, form url.Values, s *screen) error {
			return c.lookAtGrant(ctx, form, s, "revoked", "expired")
		},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			g, err := c.Grants.Revoke(ctx, form.Get("grant"), actor, form.Get("reason"))
			if g.Was != "active" {
				return needless("%s Nobody lost anything.", alreadyOver(g.Grant, g.Was)).then(subjectLink(g.Subject)), err
			}
			return done("Revoked %s from %s.", c.describe(ctx, g.Grant), g.Subject).then(subjectLink(g.Subject)), err
		},
	}
}

func (c *console) moveEnd() action {
	return action{
		section: "subjects", title: "Move this grant's end", button: "Move", about: []string{"grant"},
		text:   "One that has ended runs again. Nobody is charged.",
		fields: []field{untilField, reasonField},
		look: func(ctx context.Context, form url.Values, s *screen) error {
			return c.lookAtGrant(ctx, form, s, "revoked")
		},
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			until, err := lastDay(form)
			if err != nil {
				return result{}, err
			}
			g, err := c.Grants.MoveEnd(ctx, form.Get("grant"), until, actor, form.Get("reason"))
			if until.IsZero() {
				return done("%s has %s with no end.", g.Subject, c.describe(ctx, g)).then(subjectLink(g.Subject)), err
			}
			return done("%s has %s until %s.", g.Subject, c.describe(ctx, g), exactTime(g.Until)).then(subjectLink(g.Subject)), err
		},
	}
}

// lookAtGrant shows a grant. In the given states there is nothing to do to it.
func (c *console) lookAtGrant(ctx context.Context, form url.Values, s *screen, moot ...string) error {
	g, err := c.Grants.Get(ctx, form.Get("grant"))
	if err != nil {
		return err
	}
	s.tell("Subject", g.Subject)
	s.tell("Gives", capital(c.describe(ctx, g)))
	if !g.Until.IsZero() {
		s.tell("Until", exactTime(g.Until))
	}
	s.tell("Granted", fmt.Sprintf("%s by %s, because: %s", exactTime(g.CreatedAt), g.CreatedBy, g.Reason))
	if slices.Contains(moot, g.State) {
		s.moot = true
		s.warn("%s", alreadyOver(g, g.State))
	}
	return nil
}

var untilField = field{name: "until", label: "Last day", hint: "It ends with that day, in UTC. Leave it empty for no end.", kind: "date", optional: true}

func lastDay(form url.Values) (time.Time, error) {
	until, err := sheet.ParseUntil(form.Get("until"))
	if err != nil {
		return until, fault.New(fault.Invalid, "invalid_grant", "the last day %w", err)
	}
	return until, nil
}

func alreadyOver(g ledger.Grant, state string) string {
	if state == "revoked" {
		return fmt.Sprintf("This grant was revoked already, by %s on %s.", g.RevokedBy, exactTime(g.RevokedAt))
	}
	return fmt.Sprintf("This grant had ended already, on %s.", exactTime(g.Until))
}
