package googleplay

import (
	"context"
	"fmt"
	"net/url"

	"github.com/paidup-dev/paidup/internal/provider"
)

// Findings changes nothing: the one write names a purchase that cannot exist.
func (c *client) Findings(ctx context.Context) (found []provider.Finding, err error) {
	problem := func(code, remedy, format string, args ...any) {
		found = append(found, provider.Finding{Problem: true, Code: code, Cause: fmt.Sprintf(format, args...), Remedy: remedy + "."})
	}
	if _, err := c.keys.fetch(ctx); err != nil {
		problem("keys_unreachable", "Let this host reach www.googleapis.com, or check jwks_url if it is set", "No notification can be verified: %v.", err)
	}

	voids := provider.Request{Resource: "voided purchases", Path: c.path("voidedpurchases"), Query: url.Values{"maxResults": {"1"}}, Optional: true}
	denied := "read the purchases of"
	err = c.api.Do(ctx, voids, provider.Into(&struct{}{}))
	if provider.CauseOf(err) == provider.Missing {
		problem("app_missing", "Check package_name, and that a build of the app has been uploaded to Play Console", "Google Play has no app %s.", c.packageName)
		return found, nil
	}
	if err == nil {
		denied = "acknowledge the purchases of"
		err = c.api.Probe(ctx, "", "", c.acknowledgement("products/paidup_doctor", "no-such-purchase")).Err
	}
	switch refused := provider.RefusalOf(err); {
	case refused.Cause == provider.TokenRefused && refused.Status == 0:
		// The token endpoint refused, and the API was never asked.
		problem("token_refused", "Download a new JSON key for the service account, and check this host's clock", "Google refuses the key in service_account.")
	case refused.Cause == provider.TokenRefused || refused.Cause == provider.ScopeMissing:
		problem("scope_missing", grantAccess, "The service account may not %s %s.", denied, c.packageName)
	case refused.Cause == provider.Unreachable:
		problem("api_unreachable", "Check this host's network, api_url if it is set, and Google's status page", "Google Play gave no usable answer: %v.", err)
	default:
		return found, err
	}
	return found, nil
}
