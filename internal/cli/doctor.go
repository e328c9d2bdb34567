package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/pricing"
	"github.com/paidup-dev/paidup/internal/ops/doctor"
)

type doctorCommand struct {
	output
}

func (*doctorCommand) Help() string {
	return `Checks the token, the products and their tiers, the account's settings and the endpoint. At an app store it checks the keys, and has Apple send a test notification. It changes nothing else. The exit code is 1 if it finds a problem, and 0 if it finds only warnings.

Example:

	paidup doctor`
}

func (c *doctorCommand) Run(ctx context.Context, e *env) error {
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	if len(cfg.Connections) == 0 {
		return config.Problem(cfg, "there are none to check; add one, such as [connections.polar]", "connections")
	}
	var report doctor.Report
	for _, name := range slices.Sorted(maps.Keys(cfg.Connections)) {
		p, err := app.Provider(cfg, name)
		if err != nil {
			return err
		}
		report.Examine(ctx, cfg, name, p, time.Now)
	}
	report.ExamineTime(cfg, movedBy(ctx, cfg))
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.print(e, reportJSON(report), func(t *table) { showReport(t, report) }); err != nil {
		return err
	}
	if problems := report.Count(doctor.Problem); problems > 0 {
		return fmt.Errorf("problems found: %d; warnings: %d", problems, report.Count(doctor.Warning))
	}
	fmt.Fprintf(e.stderr, "No problems found; warnings: %d.\n", report.Count(doctor.Warning))
	return nil
}

func showReport(t *table, r doctor.Report) {
	for _, p := range r.Products {
		t.row(fmt.Sprintf("%s, %s, on %s: %q (%s)", p.Plan, p.Offer, p.Connection, p.Name, p.ID))
		t.row("  Billed", p.Interval.String())
		t.field("  Not on sale", p.NotOnSale)
		for _, price := range p.Prices {
			kind := strings.Join(price.Types, " + ")
			if price.Counted() {
				kind += ", " + string(price.TierType) + " tiers"
			}
			t.row("  "+price.Currency, kind)
			if price.Fixed != 0 {
				t.row("    price", pricing.Format(price.Fixed, price.Currency))
			}
			for span, tier := range price.Rates(price.OnSale()) {
				t.row("    "+span.String(), each(tier, price.Currency)+" each")
			}
		}
		t.row()
	}
	for _, p := range r.Passed {
		t.row(fmt.Sprintf("passed, on %s: %s", p.Connection, p.Check))
	}
	if len(r.Passed) > 0 {
		t.row()
	}
	for _, f := range r.Findings {
		t.row(fmt.Sprintf("%s %s, on %s", f.Severity, f.Code, f.Connection))
		t.row("  Cause", f.Cause)
		t.row("  Remedy", f.Remedy)
		t.row()
	}
}

type (
	doctorJSON struct {
		Products []productJSON    `json:"products"`
		Findings []doctor.Finding `json:"findings"`
		Passed   []doctor.Pass    `json:"passed,omitempty"`
	}
	productJSON struct {
		Connection string      `json:"connection"`
		Plan       string      `json:"plan"`
		Offer      string      `json:"offer"`
		ID         string      `json:"id"`
		Name       string      `json:"name"`
		Interval   string      `json:"interval"`
		OnSale     bool        `json:"on_sale"`
		Prices     []priceJSON `json:"prices"`
	}
	priceJSON struct {
		Currency string           `json:"currency"`
		Types    []string         `json:"types"`
		Fixed    string           `json:"fixed"`
		TierType pricing.TierType `json:"tier_type,omitempty"`
		Tiers    []tierJSON       `json:"tiers,omitempty"`
	}
)

func reportJSON(r doctor.Report) doctorJSON {
	shown := doctorJSON{Products: []productJSON{}, Findings: append([]doctor.Finding{}, r.Findings...), Passed: r.Passed}
	for _, p := range r.Products {
		prices := []priceJSON{}
		for _, price := range p.Prices {
			var tiers []tierJSON
			for span, tier := range price.Rates(price.OnSale()) {
				tiers = append(tiers, tierOf(span, tier))
			}
			prices = append(prices, priceJSON{price.Currency, price.Types, number(price.Fixed), price.TierType, tiers})
		}
		shown.Products = append(shown.Products, productJSON{p.Connection, p.Plan, p.Offer, p.ID, p.Name, p.Interval.String(), p.NotOnSale == "", prices})
	}
	return shown
}
