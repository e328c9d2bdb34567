package console

import (
	"context"
	"net/url"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/explain"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// holdersOnSubject is how many holders of each limit a subject's own page shows.
const holdersOnSubject = 10

const unknownHolder = "unknown_holder"

func limitOf(form url.Values) store.Limit {
	return store.Limit{Subject: form.Get("subject"), Feature: form.Get("feature")}
}

func holdersLink(l store.Limit) string {
	return link("holders", "subject", l.Subject, "feature", l.Feature)
}

func (c *console) teams(ctx context.Context, x explain.Explanation, revision *store.Revision) (teams map[string]usage.Holders, err error) {
	teams = map[string]usage.Holders{}
	for _, h := range x.Holders {
		if err == nil && revision.Features[h.Feature].Type() == entitlement.LimitType {
			teams[h.Feature], err = c.Usage.Holders(ctx, store.Limit{Subject: x.Subject, Feature: h.Feature}, "", holdersOnSubject)
		}
	}
	return teams, err
}

// holders pages through a limit's holders, or shows the one whose id was asked for.
func (c *console) holders(ctx context.Context, query url.Values) (page, error) {
	l, asked := limitOf(query), query.Get("holder")
	team, err := c.Usage.Holders(ctx, l, query.Get("cursor"), ids.DefaultPageSize)
	if err == nil && asked != "" {
		team.Page, err = c.findHolder(ctx, l, asked)
	}
	return page{title: "Holders of " + l.Feature, section: "subjects", body: holdersView(l, team, asked)}, err
}

// findHolder tries an id as it is, and then without the space that pasting adds.
func (c *console) findHolder(ctx context.Context, l store.Limit, asked string) (found ids.Page[usage.Holder], err error) {
	for _, id := range []string{asked, strings.TrimSpace(asked)} {
		h, err := c.Usage.Holder(ctx, l, id)
		if code := fault.CodeOf(err); code != unknownHolder && code != "invalid_holder" {
			return ids.Page[usage.Holder]{Items: []usage.Holder{h}}, err
		}
	}
	return found, nil
}

func teamText(team usage.Holders) string {
	if team.Limit == nil {
		return count(team.Used, "holder") + ", oldest first, with no limit."
	}
	return count(team.Used, "holder") + ", oldest first, with a limit of " + number(*team.Limit) + "."
}
