package appstorefake

import (
	"crypto/ecdsa"
	"math/big"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// failure is an error of the API. Its code begins with its HTTP status.
type failure struct {
	Code    int    `json:"errorCode"`
	Message string `json:"errorMessage"`
}

var (
	invalidID = failure{4000006, "Invalid transaction id."}
	unknownID = failure{4040010, "Transaction id not found."}
)

func (d *dialect) Serve(w http.ResponseWriter, r *http.Request, s books.State, desk *books.Desk) {
	if !d.authorized(r) {
		d.Fail(w, http.StatusUnauthorized)
		return
	}
	var answer any
	call := r.Method + " " + r.URL.Path
	if id, ok := strings.CutPrefix(call, "GET /inApps/v1/subscriptions/"); ok {
		answer = withPayment(s, id, d.statuses)
	} else if id, ok := strings.CutPrefix(call, "GET /inApps/v1/transactions/"); ok {
		answer = withPayment(s, id, d.transactionInfo)
	} else if id, ok := strings.CutPrefix(call, "GET /inApps/v2/history/"); ok {
		answer = withPayment(s, id, func(s books.State, p books.Payment) any { return d.transactions(s, p, r.URL.Query().Get("productId")) })
	} else if token, ok := strings.CutPrefix(call, "GET /inApps/v1/notifications/test/"); ok {
		answer = d.testStatus(s, token)
	} else if call == "POST /inApps/v1/notifications/test" {
		answer = d.sendTest(desk)
	} else if call == "POST /inApps/v1/notifications/history" {
		answer = d.historyPage(s, r)
	}
	switch answer := answer.(type) {
	case nil:
		w.WriteHeader(http.StatusNotFound)
	case failure:
		books.Answer(w, answer.Code/10_000, answer)
	default:
		books.Answer(w, http.StatusOK, answer)
	}
}

func (d *dialect) Fail(w http.ResponseWriter, status int) {
	if status == http.StatusUnauthorized {
		http.Error(w, "Unauthenticated", status)
		return
	}
	if seconds, err := strconv.Atoi(w.Header().Get("Retry-After")); err == nil {
		w.Header().Set("Retry-After", strconv.FormatInt(d.realNow().Add(time.Duration(seconds)*time.Second).UnixMilli(), 10))
	}
	books.Answer(w, status, failure{status * 10_000, http.StatusText(status) + "."})
}

// authorized checks the bearer JWT: its signature, its key, and every claim.
func (d *dialect) authorized(r *http.Request) bool {
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	var header struct{ Alg, Kid string }
	var claims struct {
		Iss, Aud, Bid string
		Iat, Exp      int64
	}
	digest, signature, ok := books.OpenJWT(token, &header, &claims)
	return bearer && ok && len(signature) == 64 && header.Alg == "ES256" && header.Kid == KeyID &&
		claims.Iss == IssuerID && claims.Aud == "appstoreconnect-v1" && claims.Bid == d.bundleID &&
		claims.Exp-claims.Iat <= 3600 && d.realNow().Unix() < claims.Exp &&
		ecdsa.Verify(&apiKey().PublicKey, digest, new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}

func withPayment(s books.State, id string, answer func(books.State, books.Payment) any) any {
	if id == "" || strings.Trim(id, "0123456789") != "" {
		return invalidID
	}
	if sub, ok := books.ByID(s.Subscriptions, id); ok {
		return answer(s, s.Payments[sub.FirstPayment.N-1])
	}
	if p, ok := books.ByID(s.Payments, id); ok && p.Status == books.Paid {
		return answer(s, p)
	}
	return unknownID
}

func (d *dialect) transactionInfo(s books.State, p books.Payment) any {
	return struct {
		Signed string `json:"signedTransactionInfo"`
	}{usual().Sign(d.transaction(s, p, s.Now))}
}

// transactions shows the customer's, of one product or of all, on one page.
func (d *dialect) transactions(s books.State, of books.Payment, product string) any {
	signed := []string{}
	for _, p := range s.Payments {
		if p.Customer.N == of.Customer.N && p.Status == books.Paid && (product == "" || p.Items[0].ID == product) {
			signed = append(signed, usual().Sign(d.transaction(s, p, s.Now)))
		}
	}
	return struct {
		Data
		Signed   []string `json:"signedTransactions"`
		Revision string   `json:"revision"`
		More     bool     `json:"hasMore"`
	}{d.envelope(s.Now).Data, signed, "last", false}
}

// statuses shows all of the customer's subscriptions, so the one asked about need not be first.
func (d *dialect) statuses(s books.State, p books.Payment) any {
	type last struct {
		OriginalID  string `json:"originalTransactionId"`
		Status      int    `json:"status"`
		Transaction string `json:"signedTransactionInfo"`
		Renewal     string `json:"signedRenewalInfo"`
	}
	type group struct {
		ID   string `json:"subscriptionGroupIdentifier"`
		Last []last `json:"lastTransactions"`
	}
	groups := []group{}
	for i := range slices.Backward(s.Subscriptions) {
		if sub := &s.Subscriptions[i]; sub.Customer.N == p.Customer.N {
			n := d.about(s, s.LastPaid(*sub), s.Now)
			groups = append(groups, group{n.Transaction.Group, []last{{sub.ID, n.Data.Status, usual().Sign(n.Transaction), usual().Sign(n.Renewal)}}})
		}
	}
	return struct {
		Data
		Groups []group `json:"data"`
	}{d.envelope(s.Now).Data, groups}
}
