package appstore_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/provider/appstore"
	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

// seeds returns a connection, and a notification of each kind of purchase that it can read.
func seeds(f *testing.F) (p provider.Provider, all []appstorefake.Notification) {
	now := new(apptest.Clock).Now
	fake := newFake(books.Options{Now: now}, appstorefake.Sandbox)
	for _, product := range []books.Product{books.Solo, books.Lifetime, credits, pass} {
		all = append(all, fake.Snapshot(must(fake.Sell(books.Sale{Items: product.Times(2), StoreToken: appstorefake.IssuerID})), ""))
	}
	return connect(f, fake, func(s *provider.Settings) { s.Now = now }), all
}

// unsigned puts any text where a JWS has its payload.
func unsigned(payload []byte) string {
	return "e30." + base64.RawURLEncoding.EncodeToString(payload) + ".AA"
}

func FuzzVerifyPassesOnlyWhatWasSigned(f *testing.F) {
	p, all := seeds(f)
	body := signer.Event(all[0]).Body
	want := must(p.Translate(provider.Delivery{Body: body}))
	f.Add(uint16(0), uint16(0), []byte{})
	f.Add(uint16(40), uint16(1), []byte("A"))
	f.Add(uint16(0), uint16(len(body)), appstorefake.Body(unsigned([]byte(`{"signedDate":1}`))))
	// A whole delivery is too long to mutate well, so a part of one is replaced.
	f.Fuzz(func(t *testing.T, at, length uint16, with []byte) {
		from := min(int(at), len(body))
		d := provider.Delivery{Body: bytes.Join([][]byte{body[:from], with, body[min(from+int(length), len(body)):]}, nil)}
		err := p.Verify(t.Context(), d, apptest.Start)
		if _, refused := errors.AsType[*provider.Unverified](err); refused {
			return
		}
		if got, _ := p.Translate(d); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with the error %v, it passes as %+v", err, got)
		}
	})
}

func FuzzTranslateGivesAnErrorOrWhatTheLedgerCanStore(f *testing.F) {
	p, all := seeds(f)
	for i, n := range all {
		f.Add(books.JSON(n.Transaction), books.JSON(n.Renewal), i+1, n.SignedDate)
	}
	f.Fuzz(func(t *testing.T, transaction, renewal []byte, status int, signedDate int64) {
		n := appstorefake.Notification{Type: "REFUND", UUID: "1", SignedDate: signedDate}
		n.Data = appstorefake.Data{SignedTransaction: unsigned(transaction), SignedRenewal: unsigned(renewal), Status: status}
		e, err := p.Translate(provider.Delivery{Body: appstorefake.Body(unsigned(books.JSON(n)))})
		if err != nil {
			return
		}
		if _, unfit := json.Marshal(e); unfit != nil || len(e.Observation.Copies) == 0 || provider.CheckDated(e.Observation) != nil {
			t.Errorf("it gives %+v (%v)", e, unfit)
		}
	})
}

func FuzzASubmissionIsRefusedOrIsOfThisApp(f *testing.F) {
	p, all := seeds(f)
	for _, n := range all {
		f.Add(books.JSON(n.Transaction))
	}
	f.Fuzz(func(t *testing.T, transaction []byte) {
		submit := func(text string) (provider.Submitted, error) {
			got, err := p.API().Store.Submit(t.Context(), provider.Submission{SignedTransaction: text})
			if _, refused := errors.AsType[*fault.Error](err); err != nil && !refused {
				t.Fatalf("it fails with %v", err)
			}
			return got, err
		}
		for _, text := range []string{string(transaction), unsigned(transaction)} {
			if _, err := submit(text); err == nil {
				t.Fatal("it passes with no signature")
			}
		}
		if !json.Valid(transaction) {
			return
		}
		got, err := submit(signer.Sign(json.RawMessage(transaction)))
		if err != nil {
			return
		}
		var said appstorefake.Transaction
		// A field that Paidup does not read may have any type.
		_ = json.Unmarshal(transaction, &said)
		if _, unfit := json.Marshal(got); unfit != nil || said.BundleID != appstorefake.BundleID || got.Proof.ID != said.OriginalID {
			t.Errorf("it gives %+v (%v)", got, unfit)
		}
	})
}

func FuzzADecodedPayloadStaysJSONAndShowsNoSignature(f *testing.F) {
	_, all := seeds(f)
	f.Add(books.JSON(all[0].Transaction), []byte(`{"signedPayload":"..","signedX":"a.e30.b"}`))
	f.Add([]byte(`"`), []byte(`{"a\"signedPayload":".Ilx1MDAyMiI."}`))
	f.Fuzz(func(t *testing.T, transaction, anything []byte) {
		unwrap := appstore.Factory().Unwrap
		if got := unwrap(anything); json.Valid(anything) && !json.Valid(got) {
			t.Errorf("%s is shown as %s", anything, got)
		}
		const signature = "Qz7Qz7Qz7Qz7"
		n := appstorefake.Notification{Data: appstorefake.Data{SignedTransaction: unsigned(transaction) + signature}}
		shown := app.Masker().Mask(appstorefake.Body(unsigned(books.JSON(n)) + signature))
		if bytes.Contains(shown, []byte(signature)) && !bytes.Contains(transaction, []byte(signature)) {
			t.Errorf("it is shown as %s", shown)
		}
	})
}
