package billing_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/core/billing"
)

func TestSubjectIDsFollowOneRule(t *testing.T) {
	for _, id := range []string{"a", "org/42", " padded ", "...", "a@b.example", "用户", "%2e", strings.Repeat("a", 255), strings.Repeat("用", 85)} {
		if err := billing.CheckSubject(id); err != nil {
			t.Errorf("%q: %v", id, err)
		}
		if got := billing.NewEvidence(id, day(1)).Subject; got != id {
			t.Errorf("%q became %q", id, got)
		}
	}
	for _, id := range []string{"", ".", "..", "a\n", "a\x00b", "\x7f", "\u0085", "\xff", strings.Repeat("a", 256), strings.Repeat("é", 128)} {
		if err := billing.CheckSubject(id); !errors.Is(err, billing.ErrInvalidSubject) {
			t.Errorf("%q: error = %v", id, err)
		}
		if got := billing.NewEvidence(id, day(1)); got != (billing.Evidence{}) {
			t.Errorf("%q is evidence: %+v", id, got)
		}
	}
}

func TestBestEvidenceNamesTheOwner(t *testing.T) {
	for _, tt := range []struct {
		assigned, metadata, external, want string
		by                                 billing.Attribution
	}{
		{"a", "m", "e", "a", billing.ByAssignment},
		{"", "m", "e", "m", billing.ByMetadata},
		{"", "", "e", "e", billing.ByExternalID},
		{"", "..", "e", "e", billing.ByExternalID},
		{"", "", "", "", ""},
	} {
		o := merged(subscription, nested(billing.Facts{Metadata: billing.NewEvidence(tt.metadata, day(1))}))
		o.Assigned = tt.assigned
		// The weakest evidence is the newest, and still loses.
		got, by := o.Owner(billing.Customer{ExternalID: billing.NewEvidence(tt.external, day(9))})
		if got != tt.want || by != tt.by {
			t.Errorf("%+v: got %q by %q", tt, got, by)
		}
	}
}

func (a arrival) naming(subject string) arrival {
	a.copy.Facts.Metadata = billing.NewEvidence(subject, a.copy.Version)
	return a
}

func TestEvidenceIsTakenFromEveryCopy(t *testing.T) {
	for name, arrivals := range map[string][]arrival{
		"an older copy":         {read(5, active), signed(1, paused).naming("ann")},
		"a nested copy":         {signed(5, active), nested(billing.Facts{Metadata: billing.NewEvidence("ann", day(1))})},
		"an overtaken read":     {signed(5, active), read(1, paused).as(billing.Overtaken).naming("ann")},
		"an unknown status":     {signed(5, active), signed(6, unheard).naming("ann")},
		"the newest of several": {signed(1, active).naming("zoe"), signed(2, active).naming("ann"), settled(3, active)},
		"before an invalid id":  {signed(1, active).naming("ann"), signed(2, active).naming("\n")},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryOrder(arrivals, func(arrivals []arrival) {
				if got, _ := merged(subscription, arrivals...).Owner(billing.Customer{}); got != "ann" {
					t.Errorf("owner = %q, want ann", got)
				}
			})
		})
	}
}

func TestFactsAddUpAndAPaymentStaysAPayment(t *testing.T) {
	want := billing.Facts{CustomerID: "c", CheckoutID: "k", OrderID: "o", SubscriptionID: "s", Billing: billing.Recurring, FirstPaid: day(9)}
	inEveryOrder([]arrival{
		nested(billing.Facts{CustomerID: "c", CheckoutID: "k", OrderID: "o", Billing: billing.OneTime}),
		nested(billing.Facts{SubscriptionID: "s", Billing: billing.Recurring}),
		settled(9, paid),
	}, func(arrivals []arrival) {
		if got := merged(order, arrivals...).Facts; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestCustomerKeepsItsNewestDetailsAndExternalID(t *testing.T) {
	want := billing.Customer{ID: "c", Version: day(3), Name: "Al", Email: "al@example.com", ExternalID: billing.NewEvidence("ann", day(2))}
	inEveryOrder([]billing.Customer{
		{ID: "c", Version: day(1), Name: "Zoe", Email: "zoe@example.com", ExternalID: billing.NewEvidence("zoe", day(1))},
		{ID: "c", Version: day(2), ExternalID: billing.NewEvidence("ann", day(2))},
		{ID: "c", Version: day(3), Name: "Al", Email: "al@example.com"},
	}, func(shownCopies []billing.Customer) {
		if got := shownCopies[0].Merge(shownCopies[1]).Merge(shownCopies[2]); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
