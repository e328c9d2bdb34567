package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// tell puts a step of history into words. It reports false for one that is not
// worth a line, such as the mere mention of an object in another's event.
func (f *file) tell(m *Moment, s step) bool {
	moved := s.before.Subject != s.after.Subject
	switch {
	case s.Action != "":
		m.Text, m.Changed = f.action(s)
	case s.Trust != "" && s.Copy.State == nil && len(s.Replaced) > 0:
		m.Text, m.Result = fmt.Sprintf("%s, about %s.", f.opening(s), s.Copy.Ref), "What it showed was withdrawn by a replay."
	case s.Trust != "":
		m.Text = fmt.Sprintf("%s: %s.", f.opening(s), f.shows(s))
		m.Result, m.Changed = f.effect(s)
	case s.Source == store.FromAcknowledgement && s.Copy != nil:
		m.Text = fmt.Sprintf("Paidup acknowledged %s, so that the store does not refund it.", s.after.Ref)
	case storeNews(s) != "":
		m.Text = fmt.Sprintf("%s, which named %s.", f.opening(s), s.after.Ref)
	case moved && s.Source == store.FromApp:
		m.Text = fmt.Sprintf("The application said whose %s is, by a submission or by asking for its store token.", s.after.Ref)
	case s.ObjectID != 0 && !s.Misdated.IsZero():
		m.Text = fmt.Sprintf("Paidup merged the copies of %s again.", s.after.Ref)
	case moved && s.Source == store.FromCatalog:
		m.Text = fmt.Sprintf("Paidup looked again at who owns %s.", s.after.Ref)
	case moved && s.before.Subject != "" && !s.after.Known():
		m.Text = fmt.Sprintf("A replay left nothing that shows %s.", s.after.Ref)
	case moved:
		m.Text = fmt.Sprintf("%s, which named the owner of %s.", f.opening(s), s.after.Ref)
	case s.after.Recovered() && !s.before.Recovered():
		m.Text, m.Changed = fmt.Sprintf("%s, which showed that %s was paid after it fell past due.", f.opening(s), s.after.Ref), true
	case s.ObjectID == 0 && s.ExternalID.Subject != "":
		m.Text = fmt.Sprintf("%s: customer %s has the external id %s.", f.opening(s), s.CustomerID, s.ExternalID.Subject)
	default:
		return false
	}
	news := storeNews(s)
	if moved {
		news = strings.TrimSpace(news + " " + move(s))
	}
	if news != "" {
		if why, ok := strings.CutPrefix(m.Result, nothingChanged); ok {
			m.Result = "Its state stayed: " + why
		}
		m.Result, m.Changed = strings.TrimSpace(m.Result+" "+news), true
	}
	if !s.Misdated.IsZero() {
		m.Result = strings.TrimSpace(fmt.Sprintf("%s The provider's date, %s, was too far ahead to be believed.", m.Result, when(s.Misdated)))
	}
	return true
}

func (f *file) opening(s step) string {
	switch s.Source {
	case store.FromEvent:
		e := f.events[s.EventID]
		if s.At.After(e.ReceivedAt) {
			return fmt.Sprintf("Paidup applied %s, which had come on %s", typeOf(e), when(e.ReceivedAt))
		}
		return "The provider sent " + typeOf(e)
	case store.FromReconciliation:
		return "A reconciliation read the provider's list"
	case store.FromReturn:
		return "The buyer came back from checkout, and Paidup asked the provider"
	case store.FromApp:
		if s.Trust == billing.Submitted {
			return "The app submitted a transaction"
		}
		return "The app submitted a purchase, and Paidup asked the store"
	case store.FromChange:
		return "The application had the provider change the subscription"
	default:
		if s.Trust == billing.Settled {
			return "Paidup asked the provider, after a quiet spell"
		}
		return "Paidup asked the provider"
	}
}

// shows says what a copy said.
func (f *file) shows(s step) string {
	if s.Copy.State == nil {
		return "it names " + s.Copy.String()
	}
	state := *s.Copy.State
	text := fmt.Sprintf("%s is %s", s.Copy.Ref, words(state.Status))
	switch state.Status {
	case billing.Unknown:
		return fmt.Sprintf("%s is %q", s.Copy.Ref, state.ProviderStatus)
	case billing.Reversal:
		text = fmt.Sprintf("%s reverses a lost one", s.Copy.Ref)
	case billing.Ended, billing.Succeeded, billing.Failed:
		text = fmt.Sprintf("%s has %s", s.Copy.Ref, state.Status)
	default:
	}
	shown := s.after
	shown.State = state
	if ledger.MayBePurchase(&shown.Object) && len(state.Items) > 0 {
		text += ", for " + f.items(&shown)
	}
	if state.Money.Currency != "" {
		text += ", " + pricing.Format(state.Money.Amount, strings.ToUpper(state.Money.Currency))
	}
	if stop := stopOf(state); shown.Live() && !stop.IsZero() {
		text += ", until " + when(stop)
	}
	return text
}

func stopOf(s billing.State) time.Time { return billing.Earliest(s.EndsAt, s.PausesAt, s.ServedUntil) }

const nothingChanged = "Nothing changed: "

// unchanged holds why a copy changed nothing.
var unchanged = map[billing.Effect]string{
	billing.Repeated:      "the same as what we had",
	billing.Older:         "older than what we had",
	billing.LostTie:       "no newer than what we had",
	billing.HeldBack:      "an order steps back only when the provider's API confirms it",
	billing.Discarded:     "an event arrived meanwhile, so the read was repeated",
	billing.NotUnderstood: "this release does not know that status",
	billing.Outranked:     "what a device holds may be old, and we had better",
	billing.FactsOnly:     "it does not show the state",
}

// winsAnyway holds why a copy stands although it is not newer.
var winsAnyway = map[billing.Effect]string{
	billing.WonTie:  " It was dated the same as what we had, and a fixed order decided.",
	billing.Climbed: " It was not newer than what we had, but an order does not step back.",
}

func (f *file) effect(s step) (result string, changed bool) {
	was, now := s.before, s.after
	if s.Effect == billing.Repeated && len(was.Items()) == 0 && len(now.Items()) > 0 {
		return "It told what was bought.", true
	}
	if s.Effect == billing.Repeated && was.State.CollectionPaused != now.State.CollectionPaused {
		return map[bool]string{true: "Collecting its payments is now paused.", false: "Collecting its payments has resumed."}[now.State.CollectionPaused], true
	}
	if end := now.StatedEnd(); s.Effect == billing.NotUnderstood && now.Live() && !end.IsZero() {
		return fmt.Sprintf("This release does not know that status, but the end that came with it counts: %s.", when(end)), !end.Equal(was.StatedEnd())
	}
	if !s.Effect.Changed() {
		return nothingChanged + unchanged[s.Effect] + ".", false
	}
	var parts []string
	if was.State.Status != now.State.Status {
		parts = append(parts, fmt.Sprintf("it went from %s to %s", words(was.State.Status), words(now.State.Status)))
	}
	if f.items(&was) != f.items(&now) && len(was.Items()) > 0 {
		parts = append(parts, fmt.Sprintf("it went from %s to %s", f.items(&was), f.items(&now)))
	}
	switch stop := stopOf(now.State); {
	case !now.Live() || stop.Equal(stopOf(was.State)):
	case stop.IsZero():
		parts = append(parts, "it is no longer set to stop")
	case stop.Equal(now.State.ServedUntil) && !stop.After(s.At):
		parts = append(parts, "the store stopped its access on "+when(stop))
	default:
		parts = append(parts, "it is now set to stop on "+when(stop))
	}
	if !was.State.PeriodEnd.Equal(now.State.PeriodEnd) && now.Live() && !now.State.PeriodEnd.IsZero() {
		parts = append(parts, "its period now ends on "+when(now.State.PeriodEnd))
	}
	switch {
	case !was.Known():
		result = "It was new to us."
	case len(parts) == 0:
		result = "Only details changed."
	default:
		result = sentence(list(parts)) + "."
	}
	if above := parent(&now); above.ID != "" && !ledger.MayBePurchase(&now.Object) && !was.Known() {
		result += fmt.Sprintf(" It is about %s.", above)
		if now.Kind == billing.Order {
			result = fmt.Sprintf("It is a payment for %s, and gives no access by itself.", above)
		}
	}
	return result + winsAnyway[s.Effect], true
}

var evidence = map[billing.Attribution]string{
	billing.ByAssignment: "by assignment", billing.ByCheckout: "by its checkout", billing.ByMetadata: "by its metadata",
	billing.ByExternalID: "by its buyer's external id", billing.ByImport: "by the subscription that it continues",
	billing.ByStoreToken: "by its store token", billing.BySubmission: "by the app's submission", billing.ByPredecessor: "by the subscription that it continues",
	billing.ByLicense: "as a licence",
}

func move(s step) string {
	switch {
	case s.after.Subject == "":
		return fmt.Sprintf("It no longer belongs to %s.", s.before.Subject)
	case s.before.Subject == "":
		return fmt.Sprintf("It belongs to %s, %s.", s.after.Subject, evidence[s.after.Attribution])
	}
	return fmt.Sprintf("It moved from %s to %s, %s.", s.before.Subject, s.after.Subject, evidence[s.after.Attribution])
}
