package buyers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func TestABuyerSeesAndFreesDevices(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		subscription := s.sold(ada, books.Monthly)
		key, v := s.mailedKey(1), s.visitor()
		s.Program("activate", key, `"old"`, "label", "<script>alert(1)</script>")
		s.wantActivation(key, "unnamed", usage.Valid)
		typed := strings.ToLower(string(key))
		apptest.WantText(t, v.ask(http.StatusOK, "POST", "devices", "key", typed).Body,
			"for 2 devices", "&lt;script&gt;alert(1)", `value="&#34;old&#34;"`, "<bdi>unnamed", "First seen 2\u00a0Nov", "Last seen 2\u00a0Nov")

		v.ask(http.StatusSeeOther, "GET", "devices?key="+typed)
		v.ask(http.StatusUnprocessableEntity, "POST", "devices?key="+typed)
		v.ask(http.StatusBadRequest, "POST", "devices", "key", typed, "free", "\x00")
		s.wantActivation(key, "new", usage.LimitReached)
		apptest.WantText(t, v.ask(http.StatusOK, "POST", "devices", "key", typed, "free", `"old"`).Body, "The device is freed.")
		apptest.WantText(t, v.ask(http.StatusOK, "POST", "devices", "key", typed, "free", `"old"`).Body, "free already")
		s.wantActivation(key, "new", usage.Valid)

		s.Send(s.Act(books.Revoke, subscription)...)
		apptest.WantText(t, v.ask(http.StatusOK, "POST", "devices", "key", typed).Body, "not active now", "Inactive")
		s.Admin("DELETE", "/v1/license-keys/lk_1", "")
		apptest.WantText(t, v.ask(http.StatusUnprocessableEntity, "POST", "devices", "key", typed, "free", "new").Body, "was revoked")
		s.wantRows("holders", 2)
	})
}

func TestWrongKeysOnThePageCountAgainstTheProgramsRation(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		v := s.visitor()
		v.address = "127.0.0.1"
		for range 10 {
			apptest.WantText(t, v.ask(http.StatusUnprocessableEntity, "POST", "devices", "key", "wrong").Body, "We do not know this key")
		}
		v.ask(http.StatusTooManyRequests, "POST", "devices", "key", "wrong")
		s.wantActivation("wrong", "laptop", "Too Many Requests")
	})
}
