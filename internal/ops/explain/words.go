package explain

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

// Value is "on", "off", "unlimited" or a limit.
func Value(e entitlement.Entitlement) string {
	switch {
	case e.Unlimited:
		return "unlimited"
	case e.Limit != nil:
		return strconv.FormatInt(*e.Limit, 10)
	case e.Granted:
		return "on"
	}
	return "off"
}

// valueWithEnd is Value with any until, which can be all that a renewal or a refund changes.
func valueWithEnd(e entitlement.Entitlement) string {
	switch {
	case e.Until.IsZero():
		return Value(e)
	case e.Granted:
		return Value(e) + " until " + when(e.Until)
	}
	return Value(e) + " since " + when(e.Until)
}

func when(t time.Time) string { return t.UTC().Format("2 January 2006 at 15:04 UTC") }

func words(s billing.Status) string {
	if s == billing.Trialing {
		return "on trial"
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

// sentence capitalises text that starts with a word of ours.
func sentence(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func times(name string, quantity int64) string {
	if quantity == 1 {
		return name
	}
	return fmt.Sprintf("%s × %d", name, quantity)
}

func list(parts []string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + " and " + parts[len(parts)-1]
}

func plans(names []string) string {
	switch len(names) {
	case 0:
		return "no plan"
	case 1:
		return "the " + names[0] + " plan"
	}
	return "the " + list(names) + " plans"
}
