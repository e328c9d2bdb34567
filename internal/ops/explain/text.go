package explain

import (
	"fmt"
	"strings"
	"time"
)

// Lines returns the explanation as plain text. They hold buyers' text as it is,
// so whoever shows them must escape it.
func (e Explanation) Lines() []string {
	lines := []string{fmt.Sprintf("As of %s:", when(e.At)), e.Summary}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	section := func(title string, n int) {
		if n > 0 {
			lines = append(lines, "", title)
		}
	}

	section("Open alerts", len(e.Alerts))
	for _, a := range e.Alerts {
		add("  %s, %s: %s", a.ID, a.Code, a.Message)
	}
	if e.Subject != "" {
		section("Features", len(e.Features))
		for _, f := range e.Features {
			add("  %s: %s. %s", f.Feature, Value(f.Entitlement), f.Why)
		}
	}
	section("Balances", len(e.Meters))
	for _, m := range e.Meters {
		add("  %s", m.title())
		for _, line := range m.lines() {
			add("    %s", line)
		}
	}
	section("Holders", len(e.Holders))
	for _, h := range e.Holders {
		add("  %s: %s", h.Feature, h.Text)
	}
	section("Licence keys", len(e.Keys))
	if e.OtherKeys > 0 {
		add("  (%s left out; paidup licenses list has them all)", count(e.OtherKeys, "older key"))
	}
	for _, k := range e.Keys {
		add("  %s, %s: %s", k.ID, k.State, k.Text)
	}
	section("Devices, oldest first", len(e.Devices))
	for _, d := range e.Devices {
		add("  %s", deviceLine(d))
	}
	section("Purchases", len(e.Purchases))
	for _, p := range e.Purchases {
		add("  %s", p.Title)
		for _, text := range []string{p.Why, p.Payments, p.Whose, p.Then} {
			if text != "" {
				add("    %s", text)
			}
		}
	}
	section("Grants", len(e.Grants))
	for _, g := range e.Grants {
		add("  %s: %s", g.ID, g.Text)
	}
	section("Notices", len(e.Notices))
	for _, n := range e.Notices {
		add("  %s", n.Text)
	}
	section("Mails of licence keys", len(e.KeyMails))
	for _, m := range e.KeyMails {
		add("  %s: %s", m.ID, m.Text)
	}

	section("Timeline, in UTC", len(e.Timeline))
	if e.Omitted > 0 {
		add("  (%s left out; ask for an earlier moment to see more)", count(e.Omitted, "earlier line"))
	}
	for _, m := range e.Timeline {
		add("  %s  %s", m.At.Format(time.DateTime), m.Text)
		if m.Event != "" {
			m.Result = strings.TrimSpace(fmt.Sprintf("%s [%s, %s]", m.Result, m.Event, m.EventProviderID))
		}
		if m.Result != "" {
			add("  %*s  %s", len(time.DateTime), "", m.Result)
		}
	}
	return lines
}

func (a MeterAccount) lines() []string {
	lines := []string{a.Allowance, a.Window}
	for _, p := range a.Packs {
		lines = append(lines, p.Text)
	}
	if a.OtherPacks != "" {
		lines = append(lines, a.OtherPacks)
	}
	lines = append(lines, a.Balance)
	if len(a.Spendings) > 0 {
		lines = append(lines, "The latest spendings, newest first:")
	}
	for _, s := range a.Spendings {
		lines = append(lines, "  "+s.Text)
	}
	return lines
}

func (a MeterAccount) title() string {
	if a.Remaining == nil {
		return a.Feature
	}
	return fmt.Sprintf("%s: %d left", a.Feature, *a.Remaining)
}
