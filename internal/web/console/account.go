package console

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/usage"
)

// account is what a subject's page shows.
type account struct {
	explain.Explanation
	buyers map[string]ledger.Buyer
	// teams has the oldest holders of each limit that has any.
	teams map[string]usage.Holders
	// who and typed are the subject and the moment, as the address gave them.
	who, typed string
	// problem says what is wrong with that moment; the page then shows the present.
	problem string

	// buyer is whom Erase takes where there is no subject, and may be empty.
	buyer string
	// stray marks an email that leads nowhere, and is unlikely to be a subject.
	stray bool

	past, canPush, licensing bool
	reconcilable             []string
}

func (a account) canIssue() bool { return a.licensing && !a.past && a.Subject != "" && !a.stray }

func (c *console) subject(ctx context.Context, query url.Values) (page, error) {
	a := account{who: query.Get("id"), typed: query.Get("at"), buyers: map[string]ledger.Buyer{}}
	if err := c.explain(ctx, &a); err != nil {
		return page{}, err
	}
	if a.FoundKey != "" && a.FoundKey != a.who {
		// The page's links would repeat the key.
		return page{elsewhere: link("subject", "id", a.FoundKey, "at", a.typed)}, nil
	}
	a.licensing = c.Licenses.Check() == nil
	revision, err := c.Ledger.Catalog(ctx)
	if err != nil {
		return page{}, err
	}
	a.canPush, a.reconcilable = len(revision.Targets) > 0, c.Reconciler.Reconcilable()
	if err := c.findBuyer(ctx, &a); err != nil {
		return page{}, err
	}
	a.teams, err = c.teams(ctx, a.Explanation, revision)
	if err != nil {
		return page{}, err
	}
	for _, p := range a.Purchases {
		a.buyers[p.ID], err = c.Ledger.Buyer(ctx, p.ID)
		if err != nil {
			return page{}, err
		}
	}
	return page{title: cmp.Or(a.Subject, "No subject"), section: "subjects", body: subjectView(a)}, nil
}

// findBuyer decides whom the page is about where that is no subject.
func (c *console) findBuyer(ctx context.Context, a *account) (err error) {
	if a.Subject != "" {
		a.stray, err = c.Ledger.NamesBuyer(ctx, a.Subject)
		if a.stray {
			a.buyer = a.Subject
		}
		return err
	}
	_, err = c.Ledger.ToErase(ctx, ledger.EraseRequest{Buyer: a.who})
	switch {
	case err == nil:
		a.buyer = a.who
	case fault.CodeOf(err) == "":
		return err
	case len(a.Purchases) > 0:
		a.buyer = a.Purchases[0].ID
	}
	return nil
}

func (c *console) explain(ctx context.Context, a *account) error {
	at, mistake := sheet.ParseUntil(a.typed)
	if mistake == nil {
		a.Explanation, mistake = c.Explainer.Explain(ctx, a.who, at)
		if _, isFault := errors.AsType[*fault.Error](mistake); !isFault || at.IsZero() {
			a.past = !at.IsZero()
			return mistake
		}
	}
	var err error
	a.problem = sentence(mistake.Error())
	a.Explanation, err = c.Explainer.Explain(ctx, a.who, time.Time{})
	return err
}
