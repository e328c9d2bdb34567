package console_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/test/storetest"
)

// operator is a browser with no scripts: it keeps cookies and follows redirects.
type operator struct {
	*apptest.World
	client *http.Client
	// base is the console's address.
	base string
}

func stranger(w *apptest.World) *operator {
	jar, err := cookiejar.New(nil)
	w.Must(err)
	return &operator{World: w, client: &http.Client{Jar: jar}, base: w.URL + "/console/"}
}

func signIn(w *apptest.World) *operator {
	w.T.Helper()
	o := stranger(w)
	o.post("sign-in", "key", apptest.AdminKey).want(http.StatusOK, "Sign out")
	return o
}

// at is the same browser at another replica. Cookies do not mind the port.
func (o *operator) at(w *apptest.World) *operator {
	return &operator{World: w, client: o.client, base: w.URL + "/console/"}
}

// onBoth runs a test on each database, signed in.
func onBoth(t *testing.T, test func(*testing.T, *operator), options ...apptest.Option) {
	storetest.Each(t, func(t *testing.T, newDatabase storetest.Kind) {
		test(t, signIn(apptest.New(t, newDatabase(t), options...)))
	})
}

type page struct {
	o      *operator
	url    *url.URL
	status int
	header http.Header
	html   string
}

func form(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values
}

func (o *operator) request(method, address string, body url.Values) *http.Request {
	if !strings.HasPrefix(address, "http:") {
		address = o.base + address
	}
	req, err := http.NewRequestWithContext(o.T.Context(), method, address, strings.NewReader(body.Encode()))
	o.Must(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return req
}

func (o *operator) send(req *http.Request) page {
	o.T.Helper()
	resp, err := o.client.Do(req)
	o.Must(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	o.Must(err)
	return page{o: o, url: resp.Request.URL, status: resp.StatusCode, header: resp.Header, html: string(body)}
}

func (o *operator) get(address string) page { return o.send(o.request(http.MethodGet, address, nil)) }

func (o *operator) post(address string, pairs ...string) page {
	return o.send(o.request(http.MethodPost, address, form(pairs...)))
}

func (o *operator) subject(id string) page { return o.get("subject?id=" + url.QueryEscape(id)) }

var tags = regexp.MustCompile(`<[^>]*>`)

func words(markup string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(markup, " "))), " ")
}

// want checks the status, and phrases in the page's text.
func (p page) want(status int, phrases ...string) page {
	p.o.T.Helper()
	if p.status != status {
		p.o.T.Fatalf("%s: status %d, want %d: %s", p.url, p.status, status, words(p.html))
	}
	apptest.WantText(p.o.T, words(p.html), phrases...)
	return p
}

func (p page) shows(phrases ...string) page {
	p.o.T.Helper()
	return p.want(http.StatusOK, phrases...)
}

func (p page) lacks(phrase string) page {
	p.o.T.Helper()
	if strings.Contains(html.UnescapeString(p.html), phrase) {
		p.o.T.Errorf("%s holds %q: %s", p.url, phrase, words(p.html))
	}
	return p
}

func (p page) resolve(address string) string {
	to, err := p.url.Parse(html.UnescapeString(address))
	p.o.Must(err)
	return to.String()
}

var (
	anchors = regexp.MustCompile(`<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>`)
	forms   = regexp.MustCompile(`<form [^>]*method="post" action="([^"]*)">(.*?)<button[^>]*>(.*?)</button>`)
	inputs  = regexp.MustCompile(`<input [^>]*?name="([^"]*)"[^>]*? value="([^"]*)"`)
)

// press sends the first form with such a button, after typing in it, or else follows such a link.
func (p page) press(label string, typed ...string) page {
	p.o.T.Helper()
	for _, f := range forms.FindAllStringSubmatch(p.html, -1) {
		if words(f[3]) == label {
			var filled []string
			for _, input := range inputs.FindAllStringSubmatch(f[2], -1) {
				filled = append(filled, input[1], html.UnescapeString(input[2]))
			}
			return p.o.post(p.resolve(f[1]), append(filled, typed...)...)
		}
	}
	for _, a := range anchors.FindAllStringSubmatch(p.html, -1) {
		if words(a[2]) == label {
			return p.o.get(p.resolve(a[1]))
		}
	}
	p.o.T.Fatalf("%s has no %q to press: %s", p.url, label, words(p.html))
	return p
}

// wantRecorded checks that history names the admin key for an action.
func (o *operator) wantRecorded(action string) {
	o.T.Helper()
	db := storetest.Connect(o.T, o.Config.Database)
	var n int
	o.Must(db.QueryRowContext(o.T.Context(), `SELECT count(*) FROM history WHERE data LIKE $1`, `%"action":"`+action+`%"actor":"key:admin"%`).Scan(&n))
	if n == 0 {
		o.T.Errorf("history does not say that key:admin did %q", action)
	}
}

// sell has a named buyer subscribe to five seats, and returns the subscription's id.
func sell(w *apptest.World, buyer books.Customer) string {
	w.T.Helper()
	customer, err := w.Polar.AddCustomer(buyer)
	w.Must(err)
	s, err := w.Polar.Sell(books.Sale{Items: books.Monthly.Times(5), Customer: customer.ID})
	w.Must(err)
	w.Flush()
	return s
}

// failSale sells three seats to "late", and leaves that event failed, with its cause mended.
func failSale(w *apptest.World) {
	mend := storetest.Break(w.T, w.Config.Database, "changes", "true")
	defer mend()
	w.Buy("late", apptest.Lifetime, 3)
	for _, e := range w.Polar.Take() {
		if e.Type == "order.paid" {
			w.Deliver(e)
		}
	}
}

func withKey(name, secret, scope string) apptest.Option {
	return func(w *apptest.World) { w.Config.Keys[name] = config.Key{Secret: secret, Scope: scope} }
}
