package paidup

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paidup-dev/paidup/internal/checkout"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/ops/overview"
	"github.com/paidup-dev/paidup/internal/ops/storefront"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/usage"
)

// The HTTP API encodes the internal types. A conversion ignores their tags, and a
// copy made field by field can miss a new one, so the compiler sees neither drift.
func TestPublicTypesHaveTheFieldsAndJSONOfTheirInternalTwins(t *testing.T) {
	for _, twins := range [][2]any{
		{CheckoutRequest{}, checkout.Request{}},
		{Checkout{}, checkout.Checkout{}},
		{ReturnRequest{}, checkout.ReturnRequest{}},
		{PortalRequest{}, checkout.PortalRequest{}},
		{PortalSession{}, provider.PortalSession{}},
		{ChangeSubscriptionRequest{}, checkout.ChangeRequest{}},
		{ChangePreview{}, checkout.Preview{}},
		{Purchase{}, ledger.Purchase{}},
		{PurchaseItem{}, ledger.Item{}},
		{Next{}, ledger.Next{}},
		{Spending{}, usage.Spending{}},
		{Entitlements{}, entitlement.Entitlements{}},
		{Entitlement{}, entitlement.Entitlement{}},
	} {
		if diff := cmp.Diff(fieldsOf(twins[0]), fieldsOf(twins[1])); diff != "" {
			t.Errorf("-%T +%T:\n%s", twins[0], twins[1], diff)
		}
	}
}

func fieldsOf(v any) (fields []string) {
	for f := range reflect.TypeOf(v).Fields() {
		if f.IsExported() {
			fields = append(fields, fmt.Sprint(f.Name, " ", f.Type.Kind(), " ", f.Tag.Get("json")))
		}
	}
	return fields
}

func TestARequestLosesNothingOnItsWayIn(t *testing.T) {
	buy, change := filled[CheckoutRequest](), filled[ChangeSubscriptionRequest]()
	sameJSON(t, buy.internal(), buy)
	sameJSON(t, buy.internal().IdempotencyKey, buy.IdempotencyKey)
	sameJSON(t, change.internal(), change)
	sameJSON(t, filled[SpendRequest]().internal(), filled[usage.SpendRequest]())
	release := filled[ReleaseRequest]()
	sameJSON(t, release.internal(), release)
}

func TestAResultLosesNothingOnItsWayOut(t *testing.T) {
	for _, internal := range []checkout.Result{{}, filled[checkout.Result]()} {
		sameJSON(t, purchaseOf(internal.Purchase), internal.Purchase)
		sameJSON(t, entitlementsOf(internal.Entitlements), internal.Entitlements)
	}
}

func TestReadsLoseNothingOnTheirWayOut(t *testing.T) {
	staysWhole[ListedPlan](t, filled[storefront.Plan]())
	staysWhole[Billing](t, filled[storefront.Billing]())
	staysWhole[HolderPage](t, filled[usage.Holders]())
	staysWhole[Release](t, filled[usage.Release]())
	staysWhole[LicenseKeyPage](t, filled[ids.Page[usage.LicenseKey]]())
	staysWhole[IssuedLicenseKey](t, filled[usage.IssuedKey]())
	staysWhole[Stats](t, filled[overview.Stats]())
	staysWhole[SubjectPage](t, filled[ids.Page[overview.ListedSubject]]())
}

func staysWhole[Public any](t *testing.T, internal any) {
	t.Helper()
	public, err := publicOf[Public](internal, nil)
	if err != nil {
		t.Fatal(err)
	}
	sameJSON(t, public, internal)
}

func sameJSON(t *testing.T, converted, original any) {
	t.Helper()
	got, errGot := json.Marshal(converted)
	want, errWant := json.Marshal(original)
	if errGot != nil || errWant != nil || string(got) != string(want) {
		t.Errorf("got  %s (%v)\nwant %s (%v)", got, errGot, want, errWant)
	}
}

func filled[T any]() (v T) {
	fill(reflect.ValueOf(&v).Elem(), "")
	return v
}

// fill gives every field a value that is not zero. A text or a time follows from
// the field's name, so that a swap shows too.
func fill(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(name)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case reflect.Map:
		entry := reflect.New(v.Type().Elem()).Elem()
		fill(entry, name)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf(name), entry)
	case reflect.Struct:
		if at, ok := v.Addr().Interface().(*time.Time); ok {
			*at = time.Unix(int64(crc32.ChecksumIEEE([]byte(name))), 0)
			return
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, field.Name)
			}
		}
	case reflect.Float64:
		v.SetFloat(0.5)
	default:
		v.SetInt(7)
	}
}
