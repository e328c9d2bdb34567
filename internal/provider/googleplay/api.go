package googleplay

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

func (c *client) path(under string) string {
	return "/androidpublisher/v3/applications/" + c.packageName + "/purchases/" + under
}

// about returns the request for a token in a collection.
func (c *client) about(collection, token string) provider.Request {
	escaped := url.PathEscape(token)
	return provider.Request{Resource: "purchases", Path: c.path(collection + "/tokens/" + escaped), Secret: escaped}
}

// grantAccess is the remedy wherever Google refuses a valid key.
const grantAccess = `Enable the Google Play Android Developer API in the account's project. In Play Console, give the account "View financial data" and "Manage orders and subscriptions", which can take 36 hours to work`

func readRefusal(status int, body []byte) (r provider.Refusal) {
	var said struct {
		Error struct {
			Errors []struct {
				Reason string `json:"reason"`
			} `json:"errors"`
		} `json:"error"`
	}
	if provider.Decode(body, &said) == nil && len(said.Error.Errors) > 0 {
		r.Code = said.Error.Errors[0].Reason
	}
	// A proxy can answer 410 too, and only Google's word may end a subscription.
	switch reason := strings.ToLower(r.Code); {
	case reason == "subscriptionpurchasenolongeravailable" || reason == "purchasetokennolongervalid":
		r.Cause = provider.Gone
	case strings.Contains(reason, "quota") || strings.Contains(reason, "limitexceeded"):
		r.Cause = provider.RateLimited
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		r.Message = "Google refused service_account. " + grantAccess
	case status == http.StatusNotFound || status == http.StatusBadRequest:
		r.Cause, r.Message = provider.Missing, fmt.Sprintf("Google does not know what was asked for (%d); if this lasts, check package_name", status)
	}
	return r
}

func (*client) Readable() []billing.Kind { return []billing.Kind{billing.Subscription, billing.Order} }

func (c *client) Read(ctx context.Context, ref billing.Ref) (billing.Observation, error) {
	nothing := billing.Observation{Copies: []billing.Copy{{Ref: ref}}}
	token, err := c.records.Handle(ctx, ref)
	if err != nil || token == "" {
		// A subscription's voided payment has no token, and nothing more to tell.
		return nothing, err
	}
	s, err := c.read(ctx, ref.Kind, token)
	switch gone := provider.CauseOf(err) == provider.Gone; {
	case gone && ref.Kind == billing.Subscription:
		nothing.Copies[0].State = &billing.State{Status: billing.Ended, ProviderStatus: "gone", Final: true, Lacks: billing.LacksItems}
		return nothing, nil
	case gone, errors.Is(err, provider.ErrRealPurchase):
		// What was bought for good stays. A sandbox must not acknowledge what the live connection is yet to read.
		return nothing, nil
	}
	return s, err
}

// purchase is an answer about one.
type purchase interface {
	test() bool
	// copies completes that of the purchase itself, and adds any that it names.
	copies(own billing.Copy, now time.Time) []billing.Copy
}

func (c *client) read(ctx context.Context, kind billing.Kind, token string) (s billing.Observation, err error) {
	collection, answer := "productsv2", purchase(&product{})
	if kind == billing.Subscription {
		collection, answer = "subscriptionsv2", &subscription{}
	}
	err = c.api.Do(ctx, c.about(collection, token), func(body []byte) (err error) {
		if err := provider.Decode(body, answer); err != nil {
			return err
		}
		own := named(kind, token)
		own.Facts.Test = c.live && answer.test()
		s, err = checked(answer.copies(own, c.records.Now())...)
		return err
	})
	if err == nil && !c.live && !answer.test() {
		err = provider.ErrRealPurchase
	}
	return s, err
}

var productTypes = map[string]billing.Kind{"subscription": billing.Subscription, "one_time": billing.Order}

// Submit has only the read to check a token by.
func (c *client) Submit(ctx context.Context, in provider.Submission) (provider.Submitted, error) {
	kind, token := productTypes[in.ProductType], strings.TrimSpace(in.PurchaseToken)
	switch {
	case in.SignedTransaction != "" || !validToken(token):
		return provider.Submitted{}, provider.InvalidProof("Google Play's proof is purchase_token with product_type; pass the purchase's purchaseToken")
	case kind == "":
		return provider.Submitted{}, provider.InvalidProof(`product_type: it must be "subscription" or "one_time", since a token does not say`)
	}
	s, err := c.read(ctx, kind, token)
	switch provider.CauseOf(err) {
	case provider.Missing:
		err = fault.New(fault.NotFound, "unknown_purchase", "Google Play has no such purchase in this app; check purchase_token and product_type")
	case provider.Gone:
		err = fault.New(fault.Gone, "purchase_closed", "the purchase ended so long ago that Google Play no longer shows it; the buyer can buy again")
	default:
	}
	return provider.Submitted{Proof: named(kind, token), Read: s}, err
}

// Acknowledge never consumes: only the app knows that a product may be bought again.
func (c *client) Acknowledge(ctx context.Context, o *billing.Object) error {
	token, err := c.records.Handle(ctx, o.Ref)
	if err != nil {
		return err
	}
	collection := "products/"
	if o.Kind == billing.Subscription {
		collection = "subscriptions/"
	}
	return c.api.Do(ctx, c.acknowledgement(collection+url.PathEscape(o.Items()[0].Product), token), func([]byte) error { return nil })
}

func (c *client) acknowledgement(product, token string) provider.Request {
	request := c.about(product, token)
	request.Method, request.Path, request.Body = http.MethodPost, request.Path+":acknowledge", struct{}{}
	request.Resource, request.Continues = "acknowledgements", true
	return request
}
