package console

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

func (c *console) free() action {
	return action{
		section: "subjects", title: "Free this holder?", button: "Free", careful: true, danger: true, about: []string{"subject", "feature", "holder"},
		text: "The holder and its label are removed at once. If it was active, the oldest inactive holder takes its place. " +
			"Your application is not told, and can add it again if there is room.",
		fields: []field{reasonField},
		look:   c.lookAtHolder,
		do: func(ctx context.Context, form url.Values, actor string) (result, error) {
			l, id := limitOf(form), form.Get("holder")
			h, err := c.Usage.Holder(ctx, l, id)
			if err == nil && cameBack(form, h) {
				return result{}, errAskAgain
			}
			if err == nil {
				err = c.Usage.FreeFor(ctx, l, id, actor, form.Get("reason"))
			}
			next := local(cmp.Or(form.Get("back"), subjectLink(l.Subject)))
			if fault.CodeOf(err) == unknownHolder {
				return needless("Nothing was freed, since %q is no holder of %s now.", id, l.Feature).then(next), nil
			}
			return done("Freed holder %q of %s.", id, l.Feature).then(next), err
		},
	}
}

func sinceMark(h usage.Holder) string { return strconv.FormatInt(h.Since.UnixMicro(), 10) }

// cameBack reports whether a holder left and was added again after its form was shown.
func cameBack(form url.Values, h usage.Holder) bool {
	return form.Get("since") != "" && form.Get("since") != sinceMark(h)
}

func (c *console) lookAtHolder(ctx context.Context, form url.Values, s *screen) error {
	l := limitOf(form)
	h, err := c.Usage.Holder(ctx, l, form.Get("holder"))
	if fault.CodeOf(err) == unknownHolder {
		s.moot = true
		s.warn("This is no holder of %s now, so there is nothing to free.", l.Feature)
		return nil
	}
	if err != nil {
		return err
	}
	s.shown = []string{"since", sinceMark(h)}
	s.tell("Subject", l.Subject)
	s.tell("Limit", l.Feature)
	s.tell("Holder", h.ID)
	s.tell("Label", h.Label)
	s.tell("Since", exactTime(h.Since))
	if cameBack(form, h) {
		s.warn("This holder left, and your application has added it again. Free it all the same?")
	}
	if !h.Active {
		s.warn("This holder is inactive, so freeing it makes no other holder active.")
	}
	return nil
}

// grantPack is the grant of a pack, for a meter that is chosen already.
func (c *console) grantPack() action {
	a := c.grant()
	a.title, a.about = "Grant a pack", []string{"subject", "what"}
	a.text = "A pack is spent once, after the allowance, and never resets. Nobody is charged."
	a.fields = []field{{name: "amount", label: "Amount", hint: "A whole number, which is added to what is left."}, untilField, reasonField}
	a.look = func(ctx context.Context, form url.Values, s *screen) error {
		feature, isPack := strings.CutPrefix(form.Get("what"), "pack:")
		if !isPack {
			return fault.New(fault.Invalid, "invalid_grant", "this address names no meter; open the subject, and press the button on its balance")
		}
		b, err := c.Usage.Balance(ctx, store.Limit{Subject: form.Get("subject"), Feature: feature})
		if err != nil {
			return err
		}
		s.tell("Subject", form.Get("subject"))
		s.tell("Meter", feature)
		if b.Unlimited {
			s.warn("The allowance is unlimited, so a pack is not drawn on until that ends.")
		} else {
			s.tell("Left now", number(*b.Remaining))
		}
		return c.doubtSubject(ctx, form, s)
	}
	return a
}

func packAmount(text string) (*int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 || n > usage.MaxAmount {
		return nil, fault.New(fault.Invalid, "invalid_grant", "a pack needs an amount from 1 to %d; write digits alone", usage.MaxAmount)
	}
	return &n, nil
}

// describe is gives, but tells a meter's allowance from a pack, which only the catalog can.
func (c *console) describe(ctx context.Context, g ledger.Grant) string {
	if revision, err := c.Ledger.Catalog(ctx); err == nil && g.Limit > 0 && revision.Features[g.Feature].IsMeter() {
		return "an allowance of " + gives(g)
	}
	return gives(g)
}
