package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

const (
	// A delivery signed further from our clock than skewProblem is refused.
	skewWarning, skewProblem = time.Minute, webhook.Tolerance
	sunsetProblem            = 30 * 24 * time.Hour

	modeRemedy    = "Make mode, api_token and api_url agree. Sandbox and live share no token, product or endpoint."
	versionRemedy = "Remove api_version, or set it to a current version. If it is not set, upgrade Paidup."
)

// access checks the token, the API version and the clock, and reports whether
// the other checks can run.
func (e *exam) access(ctx context.Context, a provider.Auditor) bool {
	g, err := a.Ping(ctx)
	const rest = " Nothing else was checked."
	switch cause := provider.CauseOf(err); {
	case cause == provider.TokenRefused:
		e.add(Problem, "token_refused", "Make a new token in that mode, or correct mode. Sandbox and live share no token.",
			"The provider does not accept api_token in %s mode: it is wrong, expired, or from the other mode."+rest, e.Mode)
	case cause == provider.VersionGone:
		e.add(Problem, "api_version_gone", versionRemedy+" Check api_url too.", "The provider does not serve this API version."+rest)
	case err != nil:
		e.add(Problem, "api_unreachable", "Check api_url and the network. For a sample configuration, start paidup emulator.", "%v."+rest, err)
	case g.Sandbox && e.Mode == "live":
		e.add(Problem, "mode_mismatch", modeRemedy, "The mode is live, but the API is a sandbox, so test purchases would give real access."+rest)
	case !g.Sandbox && e.Mode != "live":
		e.add(Problem, "mode_mismatch", modeRemedy, "The mode is sandbox, but the API does not say that it is one, so a test could charge a real card."+rest)
	default:
		e.clock(g.Now)
		e.version(g)
		e.scopes(a.Permissions(ctx))
		return true
	}
	return false
}

func problemIf(bad bool) Severity {
	if bad {
		return Problem
	}
	return Warning
}

func (e *exam) clock(theirs time.Time) {
	skew := e.now().Sub(theirs)
	if theirs.IsZero() || skew.Abs() < skewWarning {
		return
	}
	direction := "ahead of"
	if skew < 0 {
		direction = "behind"
	}
	e.add(problemIf(skew.Abs() >= skewProblem), "clock_skew", "Synchronise this host's clock with NTP.",
		"This host's clock is %s %s the provider's. At five minutes, every webhook is refused.", skew.Abs().Round(time.Second), direction)
}

func (e *exam) version(g provider.Pong) {
	switch {
	case g.Replacement != "":
		e.add(Warning, "api_version_replaced", "Upgrade Paidup if there is a newer release.",
			"The provider no longer serves the API version that this release was made for, so Paidup uses its current one, %.20s.", g.Replacement)
	case !g.Sunset.IsZero():
		e.add(problemIf(g.Sunset.Sub(e.now()) < sunsetProblem), "api_version_ending", versionRemedy,
			"The provider stops serving this API version on %s.", g.Sunset.UTC().Format(time.DateOnly))
	case g.Deprecated:
		e.add(Warning, "api_version_ending", versionRemedy, "The provider has deprecated this API version, and names no end yet.")
	}
}

func (e *exam) scopes(permissions []provider.Permission) {
	missing := map[provider.Purpose][]string{}
	for _, p := range permissions {
		if provider.CauseOf(p.Err) == provider.ScopeMissing {
			missing[p.Purpose] = append(missing[p.Purpose], p.Scope)
		} else {
			e.read("The scope "+p.Scope, p.Err)
		}
	}
	// A seller who makes checkouts elsewhere is right to keep the token read-only.
	for _, use := range []struct {
		purpose  provider.Purpose
		severity Severity
		harm     string
	}{
		{provider.ForAccess, Problem, "Paidup cannot recover all that a lost webhook would have said"},
		{provider.ForSelling, Warning, "some checkouts, portal links or subscription changes through Paidup will fail"},
		{provider.ForAudit, Warning, "Paidup cannot see all of the account's set-up"},
	} {
		if scopes := strings.Join(missing[use.purpose], ", "); scopes != "" {
			e.add(use.severity, "scope_missing", fmt.Sprintf("Make a token that also has %s, and set api_token to it.", scopes),
				"The token lacks %s, so %s.", scopes, use.harm)
		}
	}
}
