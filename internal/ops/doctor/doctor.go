// Package doctor writes a first configuration, and compares one with what the provider's
// API holds. It needs no database.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/intake/clock"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Severity says whether a finding fails the examination.
type Severity string

const (
	// Problem is something that loses money or access, or a check that failed.
	Problem Severity = "problem"
	// Warning is something that may be meant.
	Warning Severity = "warning"
)

// Finding is one thing to put right. It holds no secret.
type Finding struct {
	Connection string   `json:"connection"`
	Severity   Severity `json:"severity"`
	// Code is stable, for scripts.
	Code   string `json:"code"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}

// Mapped is a product that an offer names.
type Mapped struct {
	provider.Product
	Connection, Plan, Offer string
}

// Report is the result of examining one connection or more.
type Report struct {
	Products []Mapped
	Findings []Finding
	// Passed is for app stores, which have no products to show.
	Passed []Pass
}

// Count returns the number of findings of a severity.
func (r *Report) Count(s Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == s {
			n++
		}
	}
	return n
}

// exam is the examination of one connection.
type exam struct {
	config.Connection
	name   string
	cfg    config.Config
	now    func() time.Time
	report *Report
}

// Examine adds what it finds on a connection to the report.
func (r *Report) Examine(ctx context.Context, cfg config.Config, connection string, p provider.Provider, now func() time.Time) {
	e := &exam{Connection: cfg.Connections[connection], name: connection, cfg: cfg, now: now, report: r}
	if p.IsStore() {
		e.store(ctx, p)
		return
	}
	e.groups()
	e.licenses()
	api := p.API()
	if api.Auditor == nil {
		cause, remedy := "Paidup cannot ask "+p.Name+" how an account is set up", "Check them in the provider's dashboard."
		if p.Supported.Auditor != nil {
			cause, remedy = "The connection has no api_token", "Set api_token. Without it, Paidup also cannot sell, or recover a lost webhook."
		}
		e.add(Warning, "not_checked", remedy,
			"%s, so only the file was checked: not the mode, the API version, the clock, the products, their tiers, the account's settings or the endpoint.", cause)
		return
	}
	if !e.access(ctx, api.Auditor) {
		return
	}
	if api.Catalog != nil {
		if products, err := api.Catalog.Products(ctx); e.read("The products", err) {
			e.products(products)
		}
	}
	if api.PolicyReader != nil {
		if policy, err := api.PolicyReader.Policy(ctx); e.read("The account's settings", err) {
			e.policy(policy)
		}
	}
	if api.SettingsChecker != nil {
		if findings, err := api.SettingsChecker.Findings(ctx); e.read("The account's settings", err) {
			e.findings("", findings)
		}
	}
	if endpoints, err := api.Auditor.AllEndpoints(ctx); e.read("The endpoints", err) {
		e.endpoints(ctx, api.DeliveryLog, endpoints)
	}
}

// ExamineTime adds a finding where the emulator has moved the database's time on.
func (r *Report) ExamineTime(cfg config.Config, ahead time.Duration) {
	if ahead == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		// Anything but an emulator keeps real time, so Paidup would end its purchases early.
		severity := problemIf(config.CheckMovable(cfg, name) != nil)
		r.Findings = append(r.Findings, Finding{name, severity, "time_moved", clock.Notice(ahead),
			"To go back to the present, or on to a real provider, use a new database."})
	}
}

func (e *exam) add(s Severity, code, remedy, cause string, args ...any) {
	e.report.Findings = append(e.report.Findings, Finding{e.name, s, code, fmt.Sprintf(cause, args...), remedy})
}

func (e *exam) findings(about string, findings []provider.Finding) {
	for _, t := range findings {
		e.add(problemIf(t.Problem), t.Code, t.Remedy, "%s%s", about, t.Cause)
	}
}

// read reports whether a call succeeded, and otherwise says what goes unchecked.
func (e *exam) read(what string, err error) bool {
	switch {
	case err == nil:
		return true
	case provider.CauseOf(err) == provider.ScopeMissing:
		e.add(Warning, "not_checked", "Use a token with the missing scope, or check them in the provider's dashboard.",
			"%s were not checked, because the token may not read them.", what)
	default:
		e.add(Problem, "check_failed", "Run doctor again. If this lasts, check api_url and the provider's status page.", "%s could not be checked: %v.", what, err)
	}
	return false
}

// groups finds plans that a subject could subscribe to side by side, where the seller has not said so.
func (e *exam) groups() {
	var recurring, ungrouped []string
	for _, name := range slices.Sorted(maps.Keys(e.cfg.Plans)) {
		plan := e.cfg.Plans[name]
		offers := slices.Collect(maps.Keys(plan.Products[e.name]))
		if plan.AddOn || !slices.ContainsFunc(offers, func(offer string) bool { return offer != entitlement.OnceOffer }) {
			continue
		}
		recurring = append(recurring, name)
		if plan.Group == "" {
			ungrouped = append(ungrouped, name)
		}
	}
	if len(recurring) > 1 && len(ungrouped) > 0 {
		e.add(Warning, "plans_side_by_side", `Give plans that replace each other the same group, such as group = "tier". Give any other a group of its own, or addon = true.`,
			"A subject can subscribe to %s at once, so one who means to upgrade can end up paying twice. These have no group: %s.",
			strings.Join(recurring, " and "), strings.Join(ungrouped, ", "))
	}
}

const minGraceDays = 7

func (e *exam) policy(p provider.Policy) {
	if p.BenefitGraceDays < minGraceDays {
		ours := "is not set, so Paidup gives access until the provider ends the subscription"
		if e.PastDueGrace != nil {
			ours = fmt.Sprintf("ends Paidup's access after %.3g days", e.PastDueGrace.Hours()/24)
		}
		e.add(Warning, "benefit_grace_short", "Set the grace period to 7 or 14 days in the provider's subscription settings.",
			"The provider withdraws its own benefits and seat assignments %d days after a renewal fails, which leaves little time to replace a card. "+
				"That setting does not affect entitlements: past_due_grace does, and it %s.", p.BenefitGraceDays, ours)
	}
	if !p.MultipleSubscriptions {
		e.add(Warning, "single_subscription", "Allow multiple subscriptions in the provider's subscription settings. Paidup's groups keep a subject from paying twice.",
			"The account allows a customer only one subscription, so one person cannot pay for two subjects, or for a plan and an add-on.")
	}
	if !p.ProratesOnNextInvoice {
		e.add(Warning, "proration_not_next_invoice", "Choose proration on the next invoice in the provider's subscription settings.",
			"Proration is %q, so a change of seats or plan either charges the card at once, which can fail, or waits for the renewal.", p.Proration)
	}
}
