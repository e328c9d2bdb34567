package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

func (f *file) action(s step) (text string, changed bool) {
	verb, what, _ := strings.Cut(s.Action, " ")
	switch verb {
	case "assign":
		text = fmt.Sprintf("assigned %s to %s", s.after.Ref, s.Subject)
	case "grant", "revoke", "move", "trial":
		i := slices.IndexFunc(f.grants, func(g store.Grant) bool { return ids.Grant.Format(g.ID) == what })
		if i >= 0 {
			what += ", of " + f.grantedWhat(ledger.ShowGrant(f.grants[i], &f.catalog, f.at))
		}
		text, changed = map[string]string{"grant": "made", "revoke": "revoked", "move": "moved the end of"}[verb]+" grant "+what, true
		switch {
		case verb == "trial":
			return fmt.Sprintf("The application, as %s, started trial %s.", s.Actor, what), true
		case verb == "move" && i >= 0 && f.grants[i].UntilAt(s.At).IsZero():
			text += ", to never"
		case verb == "move" && i >= 0:
			text += ", to " + when(f.grants[i].UntilAt(s.At))
		}
	case "free":
		feature, holder, _ := strings.Cut(what, " ")
		text = fmt.Sprintf("freed holder %q of %s", holder, feature)
	case "token":
		asked, device, _ := strings.Cut(what, " ")
		// Paidup wrote it.
		until, _ := time.Parse(time.RFC3339, asked)
		text = fmt.Sprintf("made an offline token for device %q, to expire by %s", device, when(until))
	case "erase":
		text = "erased the buyer's personal details"
	case "dismiss":
		text = "dismissed the alert " + what
	case "push":
		text = "had the entitlements pushed again"
	case "reconcile":
		text = "asked for a reconciliation"
	default:
		text = fmt.Sprintf("asked to %s %s", s.Action, typeOf(f.events[s.EventID]))
	}
	if s.Reason != "" {
		text += ", because: " + strings.TrimSuffix(s.Reason, ".")
	}
	return fmt.Sprintf("Operator %s %s.", s.Actor, text), changed
}
