// Package polarfake is a stateful imitation of one Polar organization, for tests,
// the demo and simulations. It follows Polar's published source and OpenAPI
// document, and was never compared with a live account.
//
// Actions such as [Fake.Subscribe] and [Fake.Refund] change the state and queue
// the webhooks that Polar would send. Nothing is delivered until [Fake.Send] or
// [Fake.Take], and nothing falls due until [Fake.Tick], so a seed, a clock and a
// series of calls always give the same bytes. The Fake is also the [http.Handler]
// of Polar's API.
//
// It shares no types with the Polar adapter, so that a mistake in one shows up
// against the other.
package polarfake

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"
)

// An action that fails wraps one of these errors, and changes nothing.
var (
	ErrNotFound = errors.New("polarfake: not found")
	ErrRefused  = errors.New("polarfake: refused")
)

// Options sets up a [Fake]. The zero value is ready to use.
type Options struct {
	// Seed decides every id, and the chaos of [Fake.Send].
	Seed uint64
	// Now is the clock; the default is [time.Now]. If it steps back, the state's
	// own time stands still until the clock has caught up.
	Now func() time.Time
	// Token is the API's bearer token. The default is made from the seed.
	Token string
	// Secret signs webhooks. The default is made from the seed and suits both keys.
	Secret string
	// Key is how the secret becomes an HMAC key; the default is [WholeKey].
	Key Key
	// Format is the endpoint's format; the default is [Raw].
	Format Format
	// Events are the types that the endpoint is subscribed to; none means all.
	Events []string
	// EndpointURL is the address that the API reports for the endpoint. Without
	// it, the first endpoint created through the API takes that one's place.
	EndpointURL string
	// EndpointVersion is the endpoint's API version; the default is the current one.
	EndpointVersion string
	// BaseURL starts the addresses of checkout and portal pages, which the fake
	// does not serve. The default is https://polar.example.
	BaseURL string
	// Live leaves out the header that marks the sandbox's answers.
	Live bool
	// Client makes the requests of [Fake.Send]. The default, like Polar, waits ten
	// seconds and follows no redirect.
	Client *http.Client
	// TaxPercent is added to every order.
	TaxPercent int64
	// OneSubscriptionEach makes [Fake.Subscribe] refuse a customer's second running
	// subscription. [Fake.Pay] goes by the organization's [Settings].
	OneSubscriptionEach bool
}

// A Fake is one organization that records events for one webhook endpoint. It is
// safe for concurrent use.
type Fake struct {
	opts           Options // never changed after New
	api            *http.ServeMux
	organizationID id

	mu sync.Mutex
	// Separate streams, so that what is sent has no effect on what is stored.
	objectIDs, eventIDs, chaos, otherIDs *rand.Rand

	now     instant // the clock, read once per action
	stamped instant // the last time given to a write

	versions  []string // those served; the last is current
	oldShapes bool     // of the body being rendered

	settings      Settings
	products      map[string]*product
	catalog       []*product // oldest first
	checkouts     table[checkout, *checkout]
	customers     table[customer, *customer]
	subscriptions table[subscription, *subscription]
	orders        table[order, *order]
	disputes      table[dispute, *dispute]
	byExternalID  map[string]*customer
	sessions      map[string]session // by token

	// Work that Polar leaves to background jobs, done as an action ends.
	uninvoiced   []*order
	stateChanged []*customer

	endpoint   endpoint
	endpoints  []*registration // the first is that of endpoint
	deliveries []delivery
	faults     faults
	calls      map[string]int
}

// New returns an organization with no products and no customers.
func New(opts Options) *Fake {
	stream := func(n uint64) *rand.Rand { return rand.New(rand.NewPCG(opts.Seed, n)) }
	f := &Fake{
		objectIDs: stream(1), eventIDs: stream(2), chaos: stream(3), otherIDs: stream(4),
		versions:     []string{"2026-04", "2026-10", currentVersion},
		products:     map[string]*product{},
		byExternalID: map[string]*customer{},
		sessions:     map[string]session{},
		calls:        map[string]int{},
		faults:       faults{retryAfter: time.Second},
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.Secret = cmp.Or(opts.Secret, randomSecret(f.objectIDs))
	opts.Token = cmp.Or(opts.Token, "polar_oat_"+f.newID().String())
	opts.Events = slices.Clone(opts.Events)
	if len(opts.Events) == 0 {
		opts.Events = eventTypes
	}
	opts.BaseURL = cmp.Or(opts.BaseURL, "https://polar.example")
	opts.Client = cmp.Or(opts.Client, &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	f.opts = opts
	f.organizationID = f.newID()
	f.endpoint = endpoint{key: opts.Key, vacant: opts.EndpointURL == "", registration: registration{
		id: f.newID(), createdAt: instantOf(opts.Now()), url: cmp.Or(opts.EndpointURL, "https://example.com/webhooks/polar"),
		format: cmp.Or(opts.Format, Raw), events: opts.Events, secret: opts.Secret, version: cmp.Or(opts.EndpointVersion, currentVersion),
	}}
	f.endpoints = []*registration{&f.endpoint.registration}
	f.api = f.routes()
	return f
}

// Token returns the bearer token that the API accepts.
func (f *Fake) Token() string { return f.opts.Token }

// Secret returns the endpoint's signing secret.
func (f *Fake) Secret() string { return f.opts.Secret }

func (f *Fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *Fake) readClock() {
	f.now = max(f.now, instantOf(f.opts.Now()))
}

// act runs one action at one moment, and then its background jobs. An action
// makes all its checks before its first write.
func (f *Fake) act(action func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readClock()
	before := f.stamped
	err := action()
	f.finish(before)
	return err
}

// finish ends an action that began when the last write had the given stamp.
func (f *Fake) finish(before instant) {
	for _, o := range f.uninvoiced {
		f.generateInvoice(o)
	}
	for _, c := range f.stateChanged {
		f.emitCustomerState(c)
	}
	f.uninvoiced, f.stateChanged = f.uninvoiced[:0], f.stateChanged[:0]
	if f.stamped != before {
		f.faults.keepVersion = false
	}
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}
