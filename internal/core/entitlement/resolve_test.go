package entitlement_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/core/entitlement"
)

func TestPlansCombineIntoFeatures(t *testing.T) {
	limit := func(n int64) entitlement.Entitlement { return entitlement.Entitlement{Granted: n > 0, Limit: &n} }
	unlimited := entitlement.Entitlement{Granted: true, Unlimited: true}
	solo, team := holding("solo", 1), holding("team", 10)
	for _, tt := range []struct {
		name    string
		held    holdings
		feature string
		want    entitlement.Entitlement
	}{
		{"a switch that no plan turns on", holdings{solo}, "pro", entitlement.Entitlement{}},
		{"switches are OR-ed", holdings{team, solo}, "pro", entitlement.Entitlement{Granted: true}},
		{"a limit not held", holdings{solo}, "seats", limit(0)},
		{"the highest quantity, not the sum", holdings{holding("team", 25), team}, "seats", limit(25)},
		{"unlimited beats a number", holdings{team, solo}, "projects", unlimited},
		{"the default plan alone", nil, "projects", limit(3)},
		{"the default plan is a floor", holdings{solo}, "projects", limit(3)},
		{"a sum has the same floor", holdings{solo}, "credits", limit(10)},
		{"a sum leaves the default plan out", holdings{solo, solo}, "credits", limit(12)},
		{"quantities and numbers add up", holdings{holding("pack", 100), solo}, "credits", limit(106)},
		{"a fixed limit ignores the quantity", holdings{holding("solo", 7), solo}, "credits", limit(12)},
		{"a negative quantity takes nothing away", holdings{holding("pack", 100), holding("pack", -5)}, "credits", limit(100)},
		{"a sum stops at the largest number", holdings{holding("huge", 1), solo, holding("huge", 1)}, "credits", limit(math.MaxInt64)},
		{"a sum with unlimited", holdings{holding("endless", 1), solo}, "credits", unlimited},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, catalog().Resolve(tt.held).Features[tt.feature]); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestPlansAreListedOnceAndInOrder(t *testing.T) {
	got := catalog().Resolve(holdings{holding("team", 1), holding("pack", 1), holding("team", 2)}).Plans
	if want := []string{"pack", "team"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJSONShapeIsFixed(t *testing.T) {
	c := catalog()
	delete(c.Features, "credits")
	paying := c.Resolve(holdings{holding("team", 50)})
	paying.Subject, paying.Version = "org_42", 1798225200000
	for _, tt := range []struct {
		entitlements entitlement.Entitlements
		want         string
	}{
		{paying, `{"subject":"org_42","version":1798225200000,"plans":["team"],"features":{` +
			`"pro":{"granted":true},"projects":{"granted":true,"unlimited":true},"seats":{"granted":true,"limit":50}}}`},
		{c.Resolve(nil), `{"subject":"","version":0,"plans":["free"],"features":{` +
			`"pro":{"granted":false},"projects":{"granted":true,"limit":3},"seats":{"granted":false,"limit":0}}}`},
		{new(entitlement.Catalog).Resolve(nil), `{"subject":"","version":0,"plans":[],"features":{}}`},
	} {
		if got, err := json.Marshal(tt.entitlements); string(got) != tt.want || err != nil {
			t.Errorf("got  %s, %v\nwant %s", got, err, tt.want)
		}
	}
}

func TestHasAndAllowsAnswerForEveryKindOfFeature(t *testing.T) {
	team, free := catalog().Resolve(holdings{holding("team", 5)}), catalog().Resolve(nil)
	for name, tt := range map[string]struct{ got, want bool }{
		"has a switch":                {team.Has("pro"), true},
		"has a limit":                 {team.Has("seats"), true},
		"lacks a switch":              {free.Has("pro"), false},
		"lacks a limit":               {free.Has("seats"), false},
		"lacks the undeclared":        {team.Has("typo"), false},
		"allows up to the limit":      {team.Features["seats"].Allows(5), true},
		"allows no more":              {team.Features["seats"].Allows(6), false},
		"allows any if unlimited":     {team.Features["projects"].Allows(math.MaxInt64), true},
		"allows no count of a switch": {team.Features["pro"].Allows(1), false},
		"allows none undeclared":      {team.Features["typo"].Allows(1), false},
	} {
		if tt.got != tt.want {
			t.Errorf("%s: got %t", name, tt.got)
		}
	}
}

func TestCatalogSurvivesStorage(t *testing.T) {
	want := catalog()
	*want.Connections["other"].Rules.PastDueGrace = 0 // No grace at all, which is not the same as unset.
	row, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got *entitlement.Catalog
	if err := json.Unmarshal(row, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
