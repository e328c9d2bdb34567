// Package checkout makes the calls to a provider that a buyer waits for: a
// checkout, the return from it, the portal, and changes to a subscription.
// Whatever the provider answers goes through the one write path.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/intake/budget"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

const (
	// providerTimeout covers all the calls of one request, and leaves time to store
	// their result within it.
	providerTimeout = 6 * time.Second
	maxURLBytes     = 2048
)

// Shop sells the catalog.
type Shop struct {
	// Plans says which product of an offer is the one on sale.
	Plans map[string]config.Plan
	// Connection is preferred for a plan that several sell. It may be empty.
	Connection string
	Providers  map[string]provider.Provider

	DB     *store.DB
	Ledger *ledger.Ledger
	Log    *slog.Logger

	minting singleflight.Group
}

// Result is a purchase together with its owner's entitlements.
type Result struct {
	Purchase     ledger.Purchase          `json:"purchase"`
	Entitlements entitlement.Entitlements `json:"entitlements"`
}

func invalid(format string, args ...any) error {
	return fault.New(fault.Invalid, "invalid_request", format, args...)
}

// choose returns the name that was given, or the only one there is.
func choose[T any](field, given string, among map[string]T) (string, error) {
	names := slices.Sorted(maps.Keys(among))
	switch {
	case slices.Contains(names, given):
		return given, nil
	case len(names) == 0:
		return "", invalid("%s: there is none for this in the configuration", field)
	case given == "" && len(names) == 1:
		return names[0], nil
	}
	return "", invalid("%s: name one of %s", field, strings.Join(names, ", "))
}

// chooseOnWeb chooses a connection. App stores have no checkout, so they count only where there is no other.
func chooseOnWeb[T any](s *Shop, given string, among map[string]T) (string, error) {
	onWeb := maps.Clone(among)
	maps.DeleteFunc(onWeb, func(name string, _ T) bool { return name != given && s.Providers[name].IsStore() })
	if len(onWeb) == 0 {
		onWeb = among
	}
	return choose("connection", given, onWeb)
}

// offer is a product on sale.
type offer struct{ connection, name, product string }

func (s *Shop) offer(ctx context.Context, plan, connection, name string) (o offer, err error) {
	p, ok := s.Plans[plan]
	if !ok || len(p.Products) == 0 {
		onSale := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Plans)), func(name string) bool { return len(s.Plans[name].Products) == 0 })
		if len(onSale) == 0 {
			return o, invalid("plan: none is on sale; give one its products in the configuration")
		}
		return o, invalid("plan: %.80q is not on sale; name one of %s", plan, strings.Join(onSale, ", "))
	}
	if _, sells := p.Products[s.Connection]; sells {
		connection = cmp.Or(connection, s.Connection)
	}
	o.connection, err = chooseOnWeb(s, connection, p.Products)
	if err != nil {
		return o, err
	}
	o.name, err = choose("offer", name, p.Products[o.connection])
	if err != nil {
		return o, err
	}
	o.product = p.Products[o.connection][o.name][0]

	// During a deploy, the catalog in force may be another process's.
	revision, err := s.Ledger.Catalog(ctx)
	if err != nil {
		return o, err
	}
	mapped := revision.Connections[o.connection].Products[o.product]
	if mapped.Plan != plan || (mapped.Name == entitlement.OnceOffer) != (o.name == entitlement.OnceOffer) {
		return o, unavailable("revision %d of the catalog is in force, and does not sell product %q as plan %s, as this process's file does; finish the deploy or the rollback",
			revision.ID, o.product, plan)
	}
	return o, nil
}

func unavailable(format string, args ...any) error {
	return fault.New(fault.Conflict, "product_unavailable", format, args...)
}

// able is provider.Need for a connection that may be gone.
func able[T comparable](s *Shop, connection, to string, pick func(provider.Capabilities) T) (T, error) {
	p, ok := s.Providers[connection]
	if !ok {
		var none T
		return none, fault.New(fault.Conflict, "unknown_connection", "connection %q is no longer in the configuration, so it cannot %s", connection, to)
	}
	return provider.Need(p, connection, to, pick)
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func checkURL(field, text string) error {
	if text != "" && (!isWebURL(text) || len(text) > maxURLBytes) {
		return invalid("%s: it must be an absolute http or https URL of at most %d bytes", field, maxURLBytes)
	}
	return nil
}

func checkQuantity(n *int64, most int64) error {
	if n != nil && (*n < 1 || *n > most) {
		return fault.New(fault.Invalid, "quantity_out_of_range", "quantity: it must be from 1 to %d", most)
	}
	return nil
}

// call runs provider calls ahead of all background work, and within the time
// that a buyer will wait.
func call[T any](ctx context.Context, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(budget.WithPriority(ctx, budget.Buyer), providerTimeout)
	defer cancel()
	return do(ctx)
}

// failed turns what is left of a call's errors into faults.
func (s *Shop) failed(ctx context.Context, connection string, err error) error {
	refused, _ := errors.AsType[*provider.CallError](err)
	var f error
	switch {
	case errors.Is(err, budget.ErrSpent), refused != nil && refused.Cause == provider.RateLimited:
		f = fault.New(fault.Busy, "provider_busy", "the provider's rate limit is reached; try again in a few seconds")
	case errors.Is(err, context.DeadlineExceeded), refused != nil && refused.Timeout:
		f = fault.New(fault.Timeout, "provider_timeout", "the provider did not answer in time; try again")
	case refused != nil:
		f = fault.New(fault.BadGateway, "provider_error", "%s", refused.Message)
	default:
		return err
	}
	s.Log.WarnContext(ctx, "a call that a buyer waited for failed", "connection", connection, "error", err)
	return f
}

// result returns a subject's purchase as it is now, and false where it has none
// that matches.
func (s *Shop) result(ctx context.Context, subject string, matches func(ledger.Purchase) bool) (Result, bool, error) {
	held, err := s.Ledger.Subject(ctx, subject)
	i := slices.IndexFunc(held.Purchases, matches)
	if err != nil || i < 0 {
		return Result{}, false, err
	}
	return Result{Purchase: held.Purchases[i], Entitlements: held.Entitlements}, true, nil
}

// running reports whether a purchase is a subscription that gives access, or that
// the provider is still trying to charge.
func running(p ledger.Purchase) bool {
	return p.Kind == billing.Subscription && (p.Access || p.Status == billing.PastDue) && !unbilled(p)
}

// unbilled reports whether a purchase is made up, or a test that does not count. Neither stands in the way of a real one.
func unbilled(p ledger.Purchase) bool {
	return billing.MadeUp(p.ProviderID) || p.Reason == billing.TestOnly
}
