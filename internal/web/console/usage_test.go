package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// overfill gives acme so many holders of projects, and then lets the limit fall back to 3.
func overfill(w *apptest.World, holders int) {
	g := apptest.Call[ledger.Grant](w, http.MethodPost, "/v1/grants", `{"subject":"acme","feature":"projects","unlimited":true,"reason":"a pilot"}`)
	for i := range holders {
		w.AddHolder("acme", "projects", fmt.Sprintf("site_%02d", i), fmt.Sprint("Shop ", i))
	}
	w.Admin(http.MethodPost, "/v1/grants/"+g.ID+"/revoke", `{}`)
}

func TestAnyHolderIsReachedAndFreedOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		overfill(o.World, 55)
		subject := o.subject("acme").shows("55 holders", "site_02 Shop 2 Active", "site_03 Shop 3 Inactive").lacks("site_10")
		subject.press("See or search all 55").shows("site_49").lacks("site_50").press("Next page").shows("site_54")
		const find = "holders?subject=acme&feature=projects&holder="
		o.get(find + "site_54+").shows("site_54 Shop 54 Inactive").lacks("site_00").press("Free").shows("This holder is inactive")
		o.get(find + "nobody").shows("No holder has this id")
		o.get("holders?subject=acme&feature=pro").want(http.StatusUnprocessableEntity, "is a switch")

		o.post("free", "subject", "acme", "feature", "projects", "holder", "site_00", "reason", "unconfirmed").shows("Free this holder?")
		ask := subject.press("Free").shows("site_00", "Shop 0")
		ask.press("Free").want(http.StatusUnprocessableEntity, "eason")
		ask.press("Free", "reason", "closed").shows(`Freed holder "site_00"`, "54 holders", "site_03 Shop 3 Active", "because: closed")
		o.wantRecorded("free projects site_00")
		ask.press("Free", "reason", "closed").shows("Nothing was freed", "54 holders")
		subject.press("Free").shows("nothing to free")
		o.get("subject?id=acme&at=" + url.QueryEscape(o.Clock.Now().Add(-time.Hour).Format(time.RFC3339))).lacks("Holders of")
	})
}

func TestAHolderWhoCameBackIsNotFreedUnasked(t *testing.T) {
	o := signIn(apptest.New(t, storetest.SQLite(t)))
	o.AddHolder("acme", "projects", "site", "")
	ask := o.subject("acme").press("Free")
	ask.press("Free", "reason", "closed")
	o.Pass(time.Minute)
	o.AddHolder("acme", "projects", "site", "")
	ask.press("Free", "reason", "closed").want(http.StatusConflict, "has added it again").press("Free").shows("Freed holder")
}

func TestCreditsAreGrantedOnce(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.ForceCredits("acme", "job", 4)
		ask := o.get("search?q=acme").shows("Balance of credits 6 left").press("Grant credits").shows("Left now 6")
		for _, amount := range []string{"", "0", "-1", "1.5", "unlimited", "9007199254740992"} {
			ask.press("Grant", "amount", amount, "reason", "outage").want(http.StatusUnprocessableEntity, "A pack needs an amount")
		}
		ask.press("Grant", "amount", "5").want(http.StatusUnprocessableEntity, "eason")
		general := o.get("grant?subject=acme").shows("Pack of credits", "Allowance of credits (meter that resets each month)").lacks("never seen")
		for range 2 {
			ask.press("Grant", "amount", "2000", "until", "2026-11-30", "reason", "outage").
				shows("Granted a pack of 2,000 credits", "2,006 left", "It ends on 1 December 2026")
		}
		general.press("Grant", "what", "pack:credits", "amount", "4", "reason", "more").shows("2,010 left")
		general.press("Grant", "what", "feature:credits", "amount", "20", "reason", "more").shows("Granted an allowance of 20 credits", "2,020 left").
			press("Revoke").shows("A pack of 2,000 credits")
		o.get("grant-pack?subject=acme&what=plan:team").want(http.StatusUnprocessableEntity, "names no meter")
		o.get("catalog").shows("credits meter that resets each month", "500 a pack, if bought once")
	}, apptest.SellingPacks)
}

func TestLabelsAreErasedWhereTheSubjectIsAnEmailWithOnlyHolders(t *testing.T) {
	onBoth(t, func(_ *testing.T, o *operator) {
		o.AddHolder("jo@example.com", "projects", "site", "Jo Doe")
		o.subject("jo@example.com").shows("Jo Doe").press("Erase").shows("Those of 1 holder").lacks("check its spelling").
			press("Erase for good").shows("the labels of 1 holder", "site Active").lacks("Jo Doe")
	})
}

func TestUsageInABrowser(t *testing.T) {
	t.Parallel()
	b := tab{apptest.New(t, storetest.SQLite(t), apptest.SellingPacks), browsertest.Open(t)}
	sell(b.World, books.Customer{ExternalID: "acme", Email: "jo@example.com"})
	b.Buy("acme", apptest.Lifetime, 1)
	b.Flush()
	b.ForceCredits("acme", markup, 1200)
	b.AddHolder("acme", "seats", markup, markup)
	for i := range 12 {
		b.AddHolder("acme", "projects", fmt.Sprint("site_", i), "A shop")
	}
	b.open("sign-in")
	b.load(chromedp.SendKeys("#key", apptest.AdminKey+kb.Enter))
	b.do(chromedp.EmulateViewport(360, 740))
	for _, address := range []string{"holders?subject=acme&feature=seats", "free?subject=acme&feature=seats&holder=" + url.QueryEscape(markup), "subject?id=acme"} {
		b.open(address)
		b.wantText("document.title='ran'")
		apptest.Want(t, "markup ran on "+address, evaluate[bool](b, `document.title == "ran" || !!document.querySelector("main img, body script")`), false)
		apptest.Want(t, "overflow of "+address, evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`), false)
	}
	b.choose("Grant credits")
	b.load(chromedp.SendKeys("#amount", "50"), chromedp.SendKeys("#reason", "outage"+kb.Enter))
	b.wantText("Granted a pack of 50 credits", "350 left")
	b.choose("See or search all 12")
	b.load(chromedp.SendKeys(".ask [name=holder]", "site_11"+kb.Enter))
	b.choose("Free")
	b.load(chromedp.SendKeys("#reason", "closed"+kb.Enter))
	b.wantText(`Freed holder "site_11"`, "11 holders")
}
