package googleplayfake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// The paths under an account's URL. APIPath is followed by a package name.
const (
	APIPath   = "/androidpublisher/v3/applications/"
	TokenPath = "/token"
	KeysPath  = "/oauth2/v3/certs"
)

const (
	readableFor = 60 * day

	unacknowledged = "ACKNOWLEDGEMENT_STATE_PENDING"
	acknowledged   = "ACKNOWLEDGEMENT_STATE_ACKNOWLEDGED"
)

type acknowledgement struct {
	At time.Time
	// Account is the obfuscated id that came with it.
	Account string
}

// answer is one that a test has set.
type answer struct {
	status int
	body   []byte
}

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	rest, isAPI := strings.CutPrefix(r.URL.EscapedPath(), APIPath)
	app, rest, _ := strings.Cut(rest, "/")
	switch {
	case r.Method == http.MethodPost && r.URL.Path == TokenPath:
		grant(w, r, desk.Token())
	case r.Method == http.MethodGet && r.URL.Path == KeysPath:
		d.push.serveKeys(w)
	case !isAPI:
		d.Fail(w, http.StatusNotFound)
	case !desk.Authorized(r):
		refuse(w, http.StatusUnauthorized, "authError", "Invalid Credentials")
	case app != d.PackageName:
		refuse(w, http.StatusForbidden, "permissionDenied", "The service account has no access to this app.")
	default:
		d.servePurchases(w, r, rest, s)
	}
}

func (d *dialect) servePurchases(w http.ResponseWriter, r *http.Request, path string, s books.State) {
	collection, escaped, _ := strings.Cut(path, "/tokens/")
	escaped, acknowledges := strings.CutSuffix(escaped, ":acknowledge")
	// The server has refused a path that is badly escaped.
	purchaseToken, _ := url.PathUnescape(escaped)
	kind, product, _ := strings.Cut(strings.TrimPrefix(collection, "purchases/"), "/")
	reads := r.Method == http.MethodGet && !acknowledges && product == ""
	switch {
	case !strings.HasPrefix(collection, "purchases/") || strings.Contains(escaped, "/"):
		d.Fail(w, http.StatusNotFound)
	case reads && path == "purchases/voidedpurchases":
		d.listVoids(w, r.URL.Query(), s)
	case reads && (kind == "subscriptionsv2" || kind == "productsv2"):
		if found, ok := d.find(w, s, kind == "subscriptionsv2", purchaseToken); ok {
			books.Answer(w, http.StatusOK, found.body)
		}
	case r.Method == http.MethodPost && acknowledges && (kind == "subscriptions" || kind == "products"):
		if found, ok := d.find(w, s, kind == "subscriptions", purchaseToken); ok {
			d.acknowledge(w, r, found, product, s.Now)
		}
	default:
		d.Fail(w, http.StatusNotFound)
	}
}

// purchase is what a token names.
type purchase struct {
	token string
	body  any
	// products is nil where a test has set the answer.
	products []string
	unpaid   bool
}

// find answers with the error where it returns false.
func (d *dialect) find(w http.ResponseWriter, s books.State, isSubscription bool, purchaseToken string) (purchase, bool) {
	found := purchase{token: purchaseToken}
	if set, ok := d.answers[purchaseToken]; ok {
		found.body = json.RawMessage(bytes.ReplaceAll(set.body, []byte(unacknowledged), []byte(d.acknowledgementState(purchaseToken))))
		switch {
		case set.body == nil:
			d.Fail(w, set.status)
		case set.status != http.StatusOK:
			books.Answer(w, set.status, found.body)
		}
		return found, set.body != nil && set.status == http.StatusOK
	}
	if body, ok := d.product(s, purchaseToken); ok && !isSubscription {
		return purchase{purchaseToken, body, []string{body.LineItems[0].ProductID}, body.CompletionTime.IsZero()}, true
	}
	body, ok := d.subscription(s, purchaseToken)
	if !ok || !isSubscription {
		refuse(w, http.StatusNotFound, "purchaseTokenNotFound", "The purchase token was not found.")
		return found, false
	}
	gone := body.State == expired
	for _, item := range body.LineItems {
		found.products = append(found.products, item.ProductID)
		gone = gone && s.Now.Sub(item.ExpiryTime) > readableFor
	}
	if found.body = body; gone {
		d.Fail(w, http.StatusGone)
	}
	return found, !gone
}

func (d *dialect) acknowledge(w http.ResponseWriter, r *http.Request, p purchase, product string, now time.Time) {
	var request struct {
		IDs struct {
			Account string `json:"obfuscatedAccountId"`
		} `json:"externalAccountIds"`
	}
	switch _, done := d.Acknowledged[p.token]; {
	case json.NewDecoder(r.Body).Decode(&request) != nil:
		refuse(w, http.StatusBadRequest, "parseError", "The body is not JSON.")
	case p.products != nil && !slices.Contains(p.products, product):
		refuse(w, http.StatusBadRequest, "purchaseTokenDoesNotMatchProductId", "The purchase token is another product's.")
	case done || p.unpaid:
		refuse(w, http.StatusBadRequest, "invalidPurchaseState", "The purchase is unpaid, or acknowledged already.")
	default:
		d.Acknowledged[p.token] = acknowledgement{now, request.IDs.Account}
		w.WriteHeader(http.StatusNoContent)
	}
}

func (d *dialect) acknowledgementState(purchaseToken string) string {
	if _, ok := d.Acknowledged[purchaseToken]; ok {
		return acknowledged
	}
	return unacknowledged
}

var reasons = map[int]string{
	http.StatusBadRequest: "invalid", http.StatusUnauthorized: "authError", http.StatusForbidden: "permissionDenied",
	http.StatusNotFound: "notFound", http.StatusGone: "subscriptionPurchaseNoLongerAvailable", http.StatusTooManyRequests: "rateLimitExceeded",
}

func (*dialect) Fail(w http.ResponseWriter, status int) {
	refuse(w, status, cmp.Or(reasons[status], "backendError"), http.StatusText(status))
}

func refuse(w http.ResponseWriter, status int, reason, message string) {
	type detail struct {
		Domain  string `json:"domain"`
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	type failure struct {
		Code    int      `json:"code"`
		Message string   `json:"message"`
		Errors  []detail `json:"errors"`
	}
	books.Answer(w, status, map[string]failure{"error": {status, message, []detail{{"androidpublisher", reason, message}}}})
}
