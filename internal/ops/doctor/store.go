package doctor

import (
	"context"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// Pass is a check that was made, and found nothing wrong.
type Pass struct {
	Connection string `json:"connection"`
	Check      string `json:"check"`
}

// store examines a connection to an app store, which lists no products or endpoints, and sells without Paidup.
func (e *exam) store(ctx context.Context, p provider.Provider) {
	e.noEffect("past_due_grace", e.PastDueGrace, "Remove the key, and set the grace period in the store's own console.", "decides how long a buyer keeps access after a renewal fails")
	e.noEffect("lapse_after", e.LapseAfter, "Remove the key.", "is asked when a period ends with no news, and silence cuts nobody off")
	if p.ReviewBuys && e.Mode == "live" && len(e.TestSubjects) == 0 {
		e.add(Warning, "no_test_subjects", `Set test_subjects to the subject of the account that you give the reviewers, such as ["reviewer"].`,
			"The app will fail review: the reviewers of %s make test purchases in the live app, and those give nobody access.", p.Name)
	}
	checker := p.API().SettingsChecker
	if checker == nil {
		e.add(Warning, "not_checked", "Check them in the store's own console.", "Paidup cannot ask %s about the keys or the notifications, so only the file was checked.", p.Name)
		return
	}
	findings, err := checker.Findings(ctx)
	e.findings("", findings)
	if err != nil {
		e.add(Problem, "check_failed", "Check the network and the store's status page, and run doctor again. For a sample configuration, start paidup emulator.",
			"The keys and the notifications could not be checked: %v.", err)
	}
	if voucher, ok := checker.(provider.Voucher); ok && err == nil && len(findings) == 0 {
		for _, check := range voucher.Passed() {
			e.report.Passed = append(e.report.Passed, Pass{e.name, check})
		}
	}
}

func (e *exam) noEffect(key string, value *time.Duration, remedy, because string) {
	if value != nil {
		e.add(Warning, "setting_without_effect", remedy, "%s has no effect here: the store %s.", key, because)
	}
}
