package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// recent is how far back the provider's delivery log is read.
const recent = 7 * 24 * time.Hour

func (e *exam) endpoints(ctx context.Context, log provider.DeliveryLog, endpoints []provider.EndpointSetup) {
	if !slices.ContainsFunc(endpoints, func(p provider.EndpointSetup) bool { return p.Ours }) {
		e.add(Problem, "endpoint_missing", fmt.Sprintf("Add an endpoint for https://<your host>/webhooks/%s, and put its secret in webhook_secrets.", e.name),
			"No endpoint has one of our secrets or our route, so no webhook arrives.")
	}
	working := slices.ContainsFunc(endpoints, func(p provider.EndpointSetup) bool { return p.Ours && p.Enabled })
	for _, p := range endpoints {
		which := fmt.Sprintf("Endpoint %s on %s", p.ID, p.Host)
		var attempts []provider.Attempt
		if log != nil && p.Enabled {
			var err error
			attempts, err = log.Attempts(ctx, p.ID, e.now().Add(-recent))
			e.read("The deliveries of endpoint "+p.ID, err)
		}
		if p.Ours && (p.Enabled || !working) {
			e.ourEndpoint(which, p)
			e.deliveries(which, attempts)
		} else if sign := signOfDeath(p, attempts); sign != "" {
			e.add(Warning, "endpoint_left_behind", "Delete it, unless something else uses it. An old tunnel's name can pass to a stranger, who would get your buyers' details.",
				"%s %s.", which, sign)
		}
	}
}

// signOfDeath says why an endpoint that we do not rely on looks forgotten, or "".
func signOfDeath(p provider.EndpointSetup, attempts []provider.Attempt) string {
	switch {
	case !p.Enabled:
		return "is disabled"
	case slices.ContainsFunc(attempts, func(a provider.Attempt) bool { return a.Succeeded }):
		return ""
	case len(attempts) > 0:
		return "has failed every recent delivery"
	case p.PathMatches:
		return "has our route but another secret, and no recent delivery"
	}
	return ""
}

func (e *exam) ourEndpoint(which string, p provider.EndpointSetup) {
	if !p.Enabled {
		e.add(Problem, "endpoint_disabled", "Enable it in the provider's dashboard, then run paidup reconcile.", "%s is disabled, and the provider keeps no events for it.", which)
	}
	if p.WrongFormat != "" {
		e.add(Problem, "endpoint_format", "Set its format to raw, then run paidup reconcile.", "%s has the format %q, which carries no event.", which, p.WrongFormat)
	}
	if len(p.MissingEvents) > 0 {
		e.add(Problem, "endpoint_events", "Add them to the endpoint, then run paidup reconcile.", "%s is not sent these events: %s.", which, strings.Join(p.MissingEvents, ", "))
	}
	if !p.PathMatches {
		e.add(Warning, "endpoint_path", fmt.Sprintf("Unless a proxy rewrites it, make its URL end in /webhooks/%s.", e.name), "%s has our secret, but not our route.", which)
	}
	if p.WrongSecret {
		e.add(Problem, "endpoint_secret", "Copy the endpoint's secret into webhook_secrets, and restart.", "%s signs with a secret that is not in webhook_secrets, so its deliveries are refused.", which)
	}
	e.findings(which+" ", p.Findings)
}

// deliveries passes over failures that a retry has made good.
func (e *exam) deliveries(which string, attempts []provider.Attempt) {
	failed := slices.DeleteFunc(slices.Clone(attempts), func(a provider.Attempt) bool { return a.Succeeded || a.Recovered })
	if len(failed) == 0 {
		return
	}
	last, answer := failed[0], ""
	if last.Status == 0 {
		answer = " with no answer"
	} else if last.Status != provider.StatusNotShown {
		answer = fmt.Sprint(" with status ", last.Status)
	}
	e.add(problemIf(last == attempts[0]), "endpoint_failing",
		"Check that paidup serve is running and reachable at the endpoint's URL, then redeliver the failed events or run paidup reconcile. The provider disables an endpoint that keeps failing.",
		"%s failed %d of its last %d deliveries, most recently at %s%s.", which, len(failed), len(attempts), last.At.Format(time.RFC3339), answer)
}
