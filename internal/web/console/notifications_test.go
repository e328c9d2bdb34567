package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ops/keys"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

func TestAFailingChannelIsShownAndCanBeTested(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		o.get("notifications").shows("Nobody is told of alerts")
		slack := apptest.NewChat(t)
		o = o.at(o.Replica(slack.AsSlack("ops")))
		o.get("notifications").shows("Nothing to tell yet").press("Send a test").shows("The test was sent to ops.")
		slack.WantOne("a test")

		slack.Refuse(http.StatusForbidden)
		o.Buy("", apptest.Lifetime, 1)
		o.Flush()
		for range 4 {
			o.Pass(time.Minute)
		}
		o.get("alerts").shows("Notifications are failing", "Slack answered 403")
		o.get("notifications").shows("Failing", "Slack answered 403").press("Send a test").shows("The test to ops failed").lacks(apptest.ChatSecret)
		slack.Before(nil)
		o.Pass(time.Minute)
		o.get("notifications").shows("Up to date").lacks("403")
	})
}

func TestTheLastUseOfAKeyIsKeptWithNoWriteForARequest(t *testing.T) {
	onBoth(t, func(t *testing.T, o *operator) {
		other := o.Replica()
		o.Pass(time.Hour)
		other.Do(other.Request(apptest.ReadKey, http.MethodGet, "/v1/subjects/acme/entitlements", ""))
		other.Do(other.Request("a guess", http.MethodGet, "/v1/subjects/acme/entitlements", ""))
		o.get("keys").shows("admin admin just now", "read read No use recorded").lacks(apptest.AdminKey)

		o.Pass(time.Hour)
		other.Stop()
		o.get("keys").shows("app app No use recorded", "read read 1 hour ago")
		// A key that is refused a route is still held by some program.
		o.Do(o.Request(apptest.AppKey, http.MethodGet, "/v1/keys", ""))
		for i, k := range apptest.Get[ids.Page[keys.Key]](o.World, "/v1/keys").Items {
			apptest.Want(t, k.Name, k.LastUsedAt.Sub(apptest.Start), []time.Duration{2 * time.Hour, 2 * time.Hour, time.Hour}[i])
		}
	})
}

func TestBehindATrustedProxyAGuesserLocksOutOnlyItself(t *testing.T) {
	w := apptest.New(t, storetest.SQLite(t), func(w *apptest.World) { w.Config.TrustedProxies = []string{"127.0.0.1", "10.0.0.0/8"} })
	try := func(key string, forwardedFor ...string) int {
		o := stranger(w)
		req := o.request(http.MethodPost, "sign-in", form("key", key))
		req.Header["X-Forwarded-For"] = forwardedFor
		return o.send(req).status
	}
	for range 10 {
		apptest.Want(t, "a guess", try("guess", "203.0.113.9"), http.StatusForbidden)
	}
	for _, disguise := range [][]string{{"192.0.2.1, 203.0.113.9"}, {"192.0.2.1", "203.0.113.9:4711, 10.1.2.3"}, {"10.0.0.1,::ffff:203.0.113.9"}} {
		apptest.Want(t, "the guesser in disguise", try(apptest.AdminKey, disguise...), http.StatusTooManyRequests)
	}
	// An address may share the guesser's slot by chance, but three do not all.
	best := min(try(apptest.AdminKey, "192.0.2.1"), try(apptest.AdminKey, "2001:db8::1"), try(apptest.AdminKey, "203.0.113.9, 192.0.2.3"))
	apptest.Want(t, "an operator", best, http.StatusOK)
	apptest.WantText(t, w.Log(), "client=203.0.113.9")
}
