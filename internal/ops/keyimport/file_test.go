package keyimport_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/ops/keyimport"
	"github.com/paidup-dev/paidup/internal/ops/sheet"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

const keyA, keyB, keyC = "SECRET-A1B2-C3D4-E5F6", "SECRET-0718-293A-4B5C", "90817263544536271809"

func (s shop) file(text string, dryRun bool) (keyimport.Result, error) {
	return s.importer().FromFile(s.T.Context(), strings.NewReader(text), "test", dryRun)
}

func TestAFileAsASpreadsheetSavesItIsImportedOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		order, _ := s.Sold("", books.Lifetime, 1)
		text := strings.Join([]string{
			"\ufeffOur keys;;;;;;", "", "KEY;Subject;Purchase;Device;Label;Revoked;Notes",
			keyA + ";;" + order + ";pc-1;Office;FALSE;", ";;;;;;", strings.ToLower(keyA) + ";;" + order + `;pc-2;"Home; upstairs";no;`,
			keyB + ";acme;;pc-3;;Yes;", keyC + ";acme",
		}, "\r\n")
		for _, dryRun := range []bool{true, false} {
			s.wantCode(keyA, "pc-1", usage.UnknownKey)
			done, err := s.file(text, dryRun)
			s.Must(err)
			apptest.Want(t, "counts", done.Imported, usage.Imported{KeysAdded: 3, KeysRevoked: 1, DevicesAdded: 2, DevicesInactive: 1, DevicesOfRevoked: 1})
			apptest.Want(t, "ignored", fmt.Sprint(done.IgnoredColumns), "[Notes]")
		}
		s.wantCode(keyA, "pc-1", usage.Valid)
		s.wantCode(keyB, "pc-3", usage.RevokedKey)
		s.wantCode(keyC, "any", usage.NotEntitled)
		s.Assign(order, "heir")
		s.wantLabels("heir", "Office|-Home; upstairs")

		s.Program("deactivate", keyA, "pc-1")
		done, err := s.file(strings.ReplaceAll(text, "Yes", "no"), false)
		s.Must(err)
		apptest.Want(t, "the repeat", done.Imported, usage.Imported{KeysKnown: 3, DevicesKnown: 2, DevicesOfRevoked: 1})
		s.wantLabels("heir", "Home; upstairs")
		s.wantCode(keyB, "pc-3", usage.RevokedKey)
	}, apptest.WithLicenses)
}

func TestEachBadRowIsNamedWithoutItsKeyAndNothingIsImported(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		order, _ := s.Sold("", books.Lifetime, 1)
		solo, _ := s.Sold("acme", books.Product{Key: apptest.Solo}, 1)
		taken := string(s.IssueKey("globex").Key)
		text, wanted := "key,subject,purchase,device,label,revoked\n"+keyA+",acme\n", []string{}
		for i, tt := range [][2]string{
			{"SECRET-12345,acme", "key: it is too short to resist guessing"},
			{"9081726354453627,acme", "key: it is too short"},
			{"AAAA-AAAA-AAAA-AAAA,acme", "key: it is too short"},
			{"9.08173E+19,acme", "key: a spreadsheet took this for a number"},
			{"90817263544536200000,acme", "key: a spreadsheet took this for a number"},
			{`"90,817,263,544,536,200,000",acme`, "key: a spreadsheet took this for a number"},
			{"'" + keyB + ",acme", "key: a key has at most 1000 characters, all ASCII and none a quote"},
			{",acme", "key is empty"},
			{taken + ",acme", "key: it is already another subject's, as lk_"},
			{keyA + ",globex", "key: line 2 gives it to another subject"},
			{keyA + ",acme,,,,yes", "key: line 2 differs on whether it is revoked"},
			{keyB, "the row has neither a subject nor a purchase"},
			{keyB + "," + keyB, "subject: it holds the key"},
			{keyB + ",acme,,pc-" + keyB, "device: it holds the key"},
			{keyB + ",," + keyB, "purchase: there is no such purchase"},
			{keyB + ",," + solo, "purchase: " + s.purchase(solo).ID + " is not for a plan with license = true"},
			{keyB + ",acme," + order, "subject: " + s.purchase(order).ID + " belongs to another subject"},
			{keyB + ",acme,,1.2E+17", "device: a spreadsheet took this id for a number"},
			{keyB + ",acme,,,Laptop", "device is empty"},
			{keyB + ",acme,,,," + keyB, "revoked: write yes or no"},
		} {
			text, wanted = text+tt[0]+"\n", append(wanted, fmt.Sprintf("line %d: %s", i+3, tt[1]))
		}
		_, err := s.file(text, false)
		apptest.WantText(t, fmt.Sprint(err), append(wanted, "nothing was imported: 20 bad rows")...)
		for _, key := range []string{"SECRET", "817", taken} {
			apptest.Want(t, "a key is in the error", strings.Contains(fmt.Sprint(err), key), false)
		}
		s.wantCode(keyA, "any", usage.UnknownKey)

		_, err = s.file("key,owner\n"+keyA+",acme", false)
		apptest.WantText(t, fmt.Sprint(err), "no column named subject or purchase")
		_, err = s.file("key,subject\n"+strings.Repeat(keyA+",acme\n", sheet.MaxRows+1), false)
		apptest.WantText(t, fmt.Sprint(err), "more than 10000 rows")
	}, apptest.WithLicenses)
}
