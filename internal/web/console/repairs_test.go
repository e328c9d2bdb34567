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

func TestALongIdInASentenceIsClipped(t *testing.T) {
	for id, clipped := range map[string]bool{"7c886c64-549e-4781-809b-848d00000001": true, strings.Repeat("5f", 32): true, "2000000123456789": false} {
		var page strings.Builder
		if err := told("It is replaced by subscription "+id+".").Render(t.Context(), &page); err != nil {
			t.Fatal(err)
		}
		if got := page.String(); !strings.Contains(got, id) || strings.Contains(got, `clipped" title="`+id+`"`) != clipped {
			t.Errorf("%s is set as %s", id, got)
		}
	}
}
