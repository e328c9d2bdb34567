package receipt_test

import (
	"errors"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/paidup-dev/paidup/internal/outbound/receipt"
)

func paid() receipt.Bill {
	return receipt.Bill{
		Seller: "Acme", Name: "Ada", Email: "ada@example.com", PaymentID: "ord_123", Product: "Team", Quantity: 3,
		Amount: 1200, Tax: 200, Currency: "usd", PaidAt: time.Date(2027, 3, 6, 1, 0, 0, 0, time.FixedZone("", 9*3600)),
	}
}

type parts struct{ subject, text, html string }

func render(t *testing.T, templates parts, r receipt.Bill) (got parts) {
	t.Helper()
	l, err := receipt.NewLayout(templates.subject, templates.text, templates.html)
	if err != nil {
		t.Fatal(err)
	}
	if got.subject, got.text, got.html, err = l.Render(r); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestBuiltInReceiptStatesThePayment(t *testing.T) {
	const text = `Receipt from Acme

Thank you for your payment, Ada.

Product:    Team
Quantity:   3
Subtotal:   $10.00
Tax:        $2.00
Total paid: $12.00

Date:       5 March 2027
Reference:  ord_123
Billed to:  ada@example.com
`
	got := render(t, parts{}, paid())
	if got.subject != "Your receipt from Acme" || got.text != text {
		t.Errorf("got %q and:\n%s", got.subject, got.text)
	}
	for _, fact := range []string{"Acme", "Ada", "Team &times; 3", "$10.00", "$2.00", "$12.00", "5 March 2027", "ord_123", "ada@example.com"} {
		if !strings.Contains(got.html, fact) {
			t.Errorf("the HTML lacks %q", fact)
		}
	}
	if request := regexp.MustCompile(`src=|href=|url\(|@import`).FindString(got.html); request != "" {
		t.Errorf("the HTML may make a request: %s", request)
	}
}

func TestBuiltInReceiptLeavesOutWhatIsNotKnown(t *testing.T) {
	got := render(t, parts{}, receipt.Bill{Email: "ada@example.com", PaymentID: "ord_123", Amount: 500, Currency: "jpy"})
	for _, body := range []string{got.text, got.html} {
		gap := regexp.MustCompile(`from|Product|Quantity|&times;|Tax|Subtotal`).FindString(body)
		if gap != "" || !strings.Contains(body, "your payment.") || !strings.Contains(body, "¥500") {
			t.Errorf("%q in:\n%s", gap, body)
		}
	}
}

func TestAmountsAreRightForEachCurrency(t *testing.T) {
	for _, tt := range []struct {
		amount     int64
		code, want string
	}{
		{1200, "usd", "$12.00"}, {5, "USD", "$0.05"}, {-150, "usd", "-$1.50"}, {123456789, "eur", "€1,234,567.89"},
		{math.MaxInt64, "usd", "$92,233,720,368,547,758.07"}, {1200, "cad", "CA$12.00"},
		{500, "jpy", "¥500"}, {15000, "krw", "₩15,000"}, {990, "clp", "CLP 990"}, {5000, "mga", "MGA 5,000"},
		{1250, "kwd", "KWD 1.250"}, {1250, "bhd", "BHD 1.250"},
		{50000, "isk", "ISK 500"}, {50050, "isk", "ISK 500.5"}, {50000, "ugx", "UGX 500"},
		{199050, "huf", "HUF 1,990.50"}, {30000, "twd", "NT$300.00"},
		{1200, "zzz", "ZZZ 12.00"}, {1200, "", "12.00"},
	} {
		text := render(t, parts{text: "{{.Total}}"}, receipt.Bill{Amount: tt.amount, Currency: tt.code}).text
		if got := strings.ReplaceAll(text, "\u00a0", " "); got != tt.want {
			t.Errorf("%d %s = %q, want %q", tt.amount, tt.code, got, tt.want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const odd = "<script>x</script>\r\nTotal paid: \u202e{{.Total}}"
	r := receipt.Bill{Seller: odd, Name: odd, Email: odd, PaymentID: odd, Product: odd, Currency: odd}
	for _, templates := range []parts{{}, {"{{.Product}}\nfor you\n", "Dear {{.Name}}", `<a title="{{.Name}}">{{.Product}}</a>`}} {
		got := render(t, templates, r)
		if strings.ContainsAny(got.subject, "\r\n") {
			t.Errorf("the subject is %q", got.subject)
		}
		if !strings.Contains(got.text, "<script>x</script> Total paid: {{.Total}}") || strings.ContainsAny(got.text, "\r\u202e") {
			t.Errorf("the text is %q", got.text)
		}
		if strings.Contains(strings.ToLower(got.html), "<script") || !strings.Contains(got.html, "&lt;script&gt;x") {
			t.Errorf("the HTML is %s", got.html)
		}
	}
}

func TestOneReplacedBodyIsSentAlone(t *testing.T) {
	for templates, want := range map[parts]parts{
		{text: "Paid {{.Total}}"}:               {"Your receipt from Acme", "Paid $12.00", ""},
		{html: "<b>{{.Total}}</b>"}:             {"Your receipt from Acme", "", "<b>$12.00</b>"},
		{"Order {{.PaymentID}}", "Paid", "<p>"}: {"Order ord_123", "Paid", "<p>"},
	} {
		if got := render(t, templates, paid()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := render(t, parts{subject: "Thanks"}, paid()); got.text == "" || got.html == "" {
		t.Errorf("a new subject cost a body: %q", got)
	}
}

func TestMistakeInATemplateStopsTheStart(t *testing.T) {
	for _, tt := range []struct {
		templates parts
		key, want string
	}{
		{parts{subject: "{{.Total"}, "subject_line", "line 1: unclosed action"},
		{parts{subject: "{{.Product}}"}, "subject_line", "gives no text"},
		{parts{text: "\n{{.Totl}}"}, "text_template", "line 2:2: at <.Totl>: can't evaluate field Totl; correct the template, whose fields are .Seller,"},
		{parts{text: "x{{if .Tax}}{{.VAT}}{{end}}"}, "text_template", "VAT"},
		{parts{text: "x{{if not .Name}}{{.Buyer}}{{end}}"}, "text_template", "Buyer"},
		{parts{html: `{{money .Total}}`}, "html_template", `function "money" not defined`},
		{parts{html: `<a href="{{.PaymentID}}>`}, "html_template", "ends in a non-text context"},
	} {
		_, err := receipt.NewLayout(tt.templates.subject, tt.templates.text, tt.templates.html)
		if mistake, ok := errors.AsType[*receipt.LayoutError](err); !ok || mistake.Key != tt.key || !strings.Contains(mistake.Message, tt.want) {
			t.Errorf("%q: got %v\nwant %s with: %s", tt.templates, err, tt.key, tt.want)
		}
	}
}

func TestMistakeThatNoSampleReachesFailsTheRender(t *testing.T) {
	l, err := receipt.NewLayout("", `x{{if eq .Currency "CHF"}}{{.Franken}}{{end}}`, "")
	if err != nil {
		t.Fatal(err)
	}
	if _, text, _, err := l.Render(receipt.Bill{Currency: "chf"}); text != "" || err == nil || !strings.HasPrefix(err.Error(), "text_template: ") {
		t.Errorf("got %q, %v", text, err)
	}
}

// A mistake lists the fields, so it tells which ones the page has to cover.
func TestManualShowsEveryField(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, err = receipt.NewLayout("{{", "", "")
	_, names, _ := strings.Cut(err.Error(), "fields are ")
	for name := range strings.SplitSeq(names, ", ") {
		field := "{{" + name + "}}"
		row := "| `" + field + "` | "
		example := paid()
		example.Credit = 600
		if name == ".Arrears" {
			example.Credit = -40
		}
		if name != ".PaidAt" {
			row += "`" + render(t, parts{text: "=" + field}, example).text[1:] + "` |"
		}
		if !strings.Contains(string(page), row) {
			t.Errorf("the page has no row %s", row)
		}
	}
}
