package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/store"
)

// tone is the colour of a state. It never stands without a word.
type tone string

const (
	plain tone = "plain"
	good  tone = "good"
	busy  tone = "busy"
	warn  tone = "warn"
	bad   tone = "bad"
)

// tones holds the states of events, runs, receipts, grants and subjects.
var tones = map[string]tone{
	"processed": good, "complete": good, "sent": good, "active": good,
	"pending": busy, "running": busy, "queued": busy, "sending": busy, "trialing": busy,
	"abandoned": warn, "incomplete": warn, "unknown": warn, "canceling": warn,
	"failed": bad, "refused": bad, "past_due": bad,
}

func toneOf(state string) tone { return cmp.Or(tones[state], plain) }

func unfinished[S ~string](state S) bool {
	return slices.Contains([]store.EventState{store.Unfinished, store.Pending, store.Failed, store.Abandoned}, store.EventState(state))
}

func names[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// number groups the digits of a count.
func number[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "sh"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return number(n) + " " + noun
}

func capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// sentence dresses an error's message for a page.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); !strings.Contains(first, "_") {
		text = capital(text)
	}
	return strings.TrimSuffix(text, ".") + "."
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func exactTime(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }

// nearTime says how far away a time is, or gives the date where that says more.
func nearTime(t, now time.Time) string {
	var span string
	switch d := now.Sub(t).Abs(); {
	case d < time.Minute && t.After(now):
		return "in a moment"
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		span = count(int(d.Minutes()), "minute")
	case d < 48*time.Hour:
		span = count(int(d.Hours()), "hour")
	case d < 7*24*time.Hour:
		span = count(int(d.Hours()/24), "day")
	default:
		return t.UTC().Format("2 Jan 2006")
	}
	if t.After(now) {
		return "in " + span
	}
	return span + " ago"
}

func gives(g ledger.Grant) string {
	switch {
	case g.Trial:
		g.Trial = false
		return "the trial of " + gives(g)
	case g.Plan != "" && g.Quantity > 1:
		return fmt.Sprintf("plan %s × %d", g.Plan, g.Quantity)
	case g.Plan != "":
		return "plan " + g.Plan
	case g.Unlimited:
		return "unlimited " + g.Feature
	case g.Amount > 0:
		return fmt.Sprintf("a pack of %s %s", number(g.Amount), g.Feature)
	case g.Limit > 0:
		return number(g.Limit) + " " + g.Feature
	}
	return "feature " + g.Feature
}

func featureKind(f entitlement.Feature) string {
	kind := f.Describe()
	if f.Sum {
		kind += ", adds up"
	}
	return kind
}

// planValue is empty where a plan does not name a feature, or has a switch off.
func planValue(f entitlement.Feature, plan entitlement.Plan, feature string) string {
	switch v, named := plan.Features[feature]; {
	case v.Unlimited:
		return "Unlimited"
	case v.Quantity:
		return "As bought"
	case f.Limit && named:
		return number(v.Count)
	case v.Count == 0:
		return ""
	}
	return "On"
}

// length puts an optional setting in words.
func length(d *time.Duration, unset string) string {
	if d == nil {
		return unset
	}
	var parts []string
	left := *d
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}} {
		if left >= unit.size {
			parts, left = append(parts, count(int64(left/unit.size), unit.name)), left%unit.size
		}
	}
	return cmp.Or(strings.Join(parts, " "), "0 seconds")
}

func payloadText(e inbox.Event) string {
	var indented bytes.Buffer
	if json.Indent(&indented, e.Payload, "", "  ") != nil {
		return strings.ToValidUTF8(e.PayloadText, "\uFFFD")
	}
	return indented.String()
}
