package console

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/usage"
)

// postedSearch answers the search boxes. They post, since the text may be a licence key, and proxies log URLs.
func (c *console) postedSearch(ctx context.Context, form url.Values) (page, error) {
	p, matches, err := c.find(ctx, form.Get("q"))
	if matches > 1 {
		// A key has one match. A list needs an address, for the browser to come back to.
		p.elsewhere = link("search", "q", form.Get("q"))
	}
	return p, err
}

func (c *console) search(ctx context.Context, query url.Values) (page, error) {
	p, _, err := c.find(ctx, query.Get("q"))
	return p, err
}

func (c *console) find(ctx context.Context, text string) (p page, matches int, err error) {
	p = page{title: "Subjects", section: "subjects"}
	if strings.TrimSpace(text) == "" {
		recent, err := c.Overseer.Recent(ctx, 20)
		p.body = searchStartView(recent)
		return p, 0, err
	}
	found, err := c.Explainer.Search(ctx, text)
	p.body = searchView(text, found.Items, len(c.Reconciler.Reconcilable()) > 0)
	if len(found.Items) == 1 {
		p.elsewhere = matchLink(found.Items[0])
	}
	if err == nil && len(found.Items) == 0 {
		// A buyer with no purchase is no match, but their events may say what went wrong.
		switch x, err := c.Explainer.Explain(ctx, text, time.Time{}); {
		case errors.Is(err, usage.ErrUnknownKey):
			p.body = unknownKeyView()
		case err == nil && x.Subject == "":
			p.elsewhere = subjectLink(text)
		}
	}
	return p, len(found.Items), err
}

func matchLink(m explain.Match) string {
	return subjectLink(cmp.Or(m.LicenseKey, m.Subject, m.Purchase))
}
