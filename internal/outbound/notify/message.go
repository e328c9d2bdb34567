package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
)

// maxEntryBytes leaves room, in Discord's 2,000 characters, for a heading and a link.
const maxEntryBytes = 1500

// message is plain text, made only of Paidup's own words and ids, and the configuration's.
type message struct{ heading, body string }

func (m message) text() string { return m.heading + "\n\n" + m.body }

// Wording is what messages take from their surroundings.
type Wording struct {
	// AlertsURL is the console's page of alerts, or empty.
	AlertsURL string
	Sandbox   bool
}

// entry stands for the alerts of one code and connection that have opened, or have closed.
type entry struct {
	open  bool
	count int64
	first alert.Alert
}

func (w Wording) message(heading string, paragraphs ...string) message {
	sender := "Paidup: "
	if w.Sandbox {
		sender = "Paidup (sandbox): "
	}
	where := "See the alerts: " + cmp.Or(w.AlertsURL, "paidup alerts")
	return message{heading: sender + heading, body: strings.Join(append(paragraphs, where), "\n\n")}
}

func (w Wording) test(channel string) message {
	return w.message("a test", "Channel "+channel+" works. It is told when an alert opens or closes.")
}

func (w Wording) digest(entries []entry) message {
	if len(entries) == 0 {
		return w.message("notifications work again", "This channel could not be reached for a while. The alerts that opened and closed meanwhile are in Paidup's log.")
	}
	var opened, closed, leftOut int64
	var paragraphs []string
	room := maxEntryBytes
	for _, e := range entries {
		if e.open {
			opened += e.count
		} else {
			closed += e.count
		}
		paragraph := e.paragraph()
		room -= len(paragraph) + len("\n\n")
		if room < 0 {
			leftOut += e.count
		} else {
			paragraphs = append(paragraphs, paragraph)
		}
	}
	if leftOut > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("And %d more.", leftOut))
	}
	return w.message(list(counted(opened, "opened"), counted(closed, "closed")), paragraphs...)
}

func (e entry) paragraph() string {
	a, title := e.first, alert.Title(e.first.Code)
	var connection string
	if a.Connection != "" {
		connection = "connection " + a.Connection
	}
	which, remedy := list(a.ID, a.Purchase, connection), a.Remedy
	if e.count > 1 {
		which, remedy = list(fmt.Sprintf("%d alerts", e.count), connection), "For the first, "+a.ID+": "+remedy
	}
	if !e.open {
		return fmt.Sprintf("Closed: %s (%s)", title, which)
	}
	return fmt.Sprintf("Opened: %s (%s)\n%s", title, which, remedy)
}

func counted(alerts int64, verb string) string {
	switch alerts {
	case 0:
		return ""
	case 1:
		return "1 alert " + verb
	}
	return fmt.Sprintf("%d alerts %s", alerts, verb)
}

// list joins the parts that are not empty.
func list(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
