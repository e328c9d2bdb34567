package console

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

func TestEveryAlertHasATitleAndTheButtonThatItsAdviceNames(t *testing.T) {
	for _, code := range alert.Codes() {
		a := alert.Alert{ID: "al_1", Code: code, Connection: "polar", Subject: "acme", Receipt: "rcp_1", Target: "crm", Remedy: "Wait."}
		r := repairFor(a)
		if r.title == code || strings.Contains(r.advice, "{") {
			t.Errorf("%s has the repair %+v", code, r)
		}
		var buttons strings.Builder
		if err := repairButtons(a, r, true).Render(t.Context(), &buttons); err != nil {
			t.Fatal(err)
		}
		for word, action := range map[string]string{"reconcil": "reconcile", "retry": "retry-", "grant": "grant?", "was sent": "receipt=rcp_1"} {
			if strings.Contains(r.advice, word) && !strings.Contains(buttons.String(), action) {
				t.Errorf("%s advises %q, and offers %s", code, r.advice, &buttons)
			}
		}
	}
}
