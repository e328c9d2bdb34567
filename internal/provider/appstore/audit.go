package appstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	testPath = "/inApps/v1/notifications/test"
	// Apple sends a test a moment after it is asked to. It is waited for up to testWait.
	testPoll = 500 * time.Millisecond
	testWait = 10 * time.Second

	codeNoURL = "4040007"
)

// Findings has Apple send a test notification, which tries the key too. A live connection has
// one sent from the sandbox as well, since App Review buys there.
func (c *client) Findings(ctx context.Context) ([]provider.Finding, error) {
	found, err := c.test(ctx, sandbox)
	if provider.CauseOf(err) == provider.TokenRefused {
		return []provider.Finding{{
			Problem: true, Code: "token_refused", Cause: "Apple refuses the In-App Purchase key (401).",
			Remedy: "Check issuer_id, key_id, private_key and bundle_id, and this host's clock. The key must be an In-App Purchase key that is not revoked.",
		}}, nil
	}
	if !c.live {
		return found, err
	}
	sandboxFailed := err
	more, err := c.test(ctx, production)
	switch {
	case sandboxFailed == nil && provider.CauseOf(err) == provider.TokenRefused:
		more, err = []provider.Finding{{
			Code: "app_not_released", Cause: "Apple's sandbox takes the key, and production refuses it (401), as it does until an app's first release.",
			Remedy: "Run paidup doctor again once the app is released. App Review and TestFlight use the sandbox, and work meanwhile.",
		}}, nil
	case sandboxFailed != nil && err == nil:
		found = []provider.Finding{{
			Code: "test_notification_unknown", Cause: fmt.Sprintf("Apple's sandbox could not be asked for a test notification: %v.", sandboxFailed),
			Remedy: "Run paidup doctor again later.",
		}}
	}
	return slices.Concat(more, found), err
}

// test finds nothing where an environment's test notification gets through.
func (c *client) test(ctx context.Context, environment string) ([]provider.Finding, error) {
	sent, err := c.sendTest(ctx, environment)
	field := "the " + environment + " Server URL, under App Information > App Store Server Notifications in App Store Connect"
	f := provider.Finding{Problem: environment == c.own()}
	switch {
	case provider.RefusalOf(err).Code == codeNoURL:
		f.Code, f.Cause = "endpoint_missing", fmt.Sprintf("Apple has no URL for the notifications of %s.", environment)
		f.Remedy = fmt.Sprintf("Put https://<your host>/webhooks/%s in %s, and choose Version 2.", c.name, field)
	case err != nil:
		return nil, err
	case len(sent.Attempts) == 0:
		f.Problem, f.Code, f.Cause = false, "test_notification_unknown", fmt.Sprintf("Apple has not said yet whether a test notification of %s got through.", environment)
		f.Remedy = "Look for an event of type TEST in paidup events, or run paidup doctor again."
	default:
		f.Code = "test_notification_failed"
		if err := c.verifyNotification(sent.SignedPayload, c.now()); err != nil {
			f.Cause = fmt.Sprintf("Paidup refuses Apple's test notification of %s: %v.", environment, err)
			f.Remedy = "Correct app_id, bundle_id or root_certificate, and restart."
		} else if result := sent.Attempts[len(sent.Attempts)-1].Result; result != "SUCCESS" {
			f.Cause = fmt.Sprintf("A test notification of %s did not get through; Apple says %.60q.", environment, result)
			f.Remedy = fmt.Sprintf("Check that Paidup is running, and that %s, is a public https URL ending in /webhooks/%s.", field, c.name)
		} else {
			return nil, nil
		}
	}
	return []provider.Finding{f}, nil
}

// testStatus has no attempts until Apple has made one.
type testStatus struct {
	envelope
	Attempts []struct {
		Result string `json:"sendAttemptResult"`
	} `json:"sendAttempts"`
}

func (c *client) sendTest(ctx context.Context, environment string) (status testStatus, err error) {
	var asked struct {
		Token string `json:"testNotificationToken"`
	}
	api := c.apis[environment]
	if err := api.Do(ctx, provider.Request{Resource: "notifications", Method: http.MethodPost, Path: testPath}, provider.Into(&asked)); err != nil {
		return status, err
	}
	ctx, cancel := context.WithTimeout(ctx, testWait)
	defer cancel()
	for {
		err := api.Do(ctx, provider.Request{Resource: "notifications", Path: testPath + "/" + url.PathEscape(asked.Token)}, provider.Into(&status))
		if errors.Is(err, context.DeadlineExceeded) {
			return testStatus{}, nil
		}
		if len(status.Attempts) > 0 || err != nil && provider.CauseOf(err) != provider.Missing {
			return status, err
		}
		select {
		case <-time.After(testPoll):
		case <-ctx.Done():
		}
	}
}
