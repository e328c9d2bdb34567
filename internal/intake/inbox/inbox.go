// Package inbox receives deliveries, stores each event once together with its
// effects, and repairs the events that could not be applied.
package inbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
)

// Outcome is what became of a delivery. Every outcome is answered with 200.
type Outcome string

// The outcomes.
const (
	Processed Outcome = "processed"
	Pending   Outcome = "pending"
	Ignored   Outcome = "ignored"
	Duplicate Outcome = "duplicate"
)

// Inbox is the inbox of all connections.
type Inbox struct {
	// Products holds the ids that each connection sells.
	Products map[string]map[string]bool
	// Apps holds the id of the app that a connection to an app store is for.
	Apps map[string]string

	db        *store.DB
	ledger    *ledger.Ledger
	providers map[string]provider.Provider
	masker    provider.Masker
	// now is this host's clock, which judges signatures.
	now func() time.Time
	log *slog.Logger
}

// New returns the inbox for the providers, which are named by connection.
func New(db *store.DB, l *ledger.Ledger, providers map[string]provider.Provider, masker provider.Masker, now func() time.Time, log *slog.Logger) *Inbox {
	return &Inbox{db: db, ledger: l, providers: providers, masker: masker, now: now, log: log}
}

// CheckConnection refuses a name that is not a connection's.
func (in *Inbox) CheckConnection(name string) error {
	if _, ok := in.providers[name]; !ok {
		return fault.New(fault.NotFound, "unknown_connection", "there is no such connection; its name is the NAME in [connections.NAME]")
	}
	return nil
}

// Verified is a delivery that Verify has passed.
type Verified struct {
	connection string
	delivery   provider.Delivery
}

// Verify checks a delivery's raw bytes. It needs no database.
func (in *Inbox) Verify(ctx context.Context, connection string, d provider.Delivery) (Verified, error) {
	if err := in.CheckConnection(connection); err != nil {
		return Verified{}, err
	}
	if err := in.providers[connection].Verify(ctx, d, in.now()); err != nil {
		return Verified{}, fmt.Errorf("delivery not verified: %w", err)
	}
	return Verified{connection: connection, delivery: d}, nil
}

// Receive stores a delivery's event once. It returns an outcome only after a
// durable commit, because a provider that has seen a 200 stops retrying. Work that
// fails is no error: providers give up, and disable the endpoint, much sooner than
// repair does.
func (in *Inbox) Receive(ctx context.Context, v Verified) (Outcome, error) {
	taken, err := in.receive(ctx, v, false)
	if err != nil {
		return "", err
	}
	return outcomeOf(taken), nil
}

func (in *Inbox) receive(ctx context.Context, v Verified, history bool) (ledger.Taken, error) {
	connection, d := v.connection, v.delivery
	a := in.translate(connection, d)
	a.Key, a.Delivered, a.History = keyOf(a.Event, d), true, history
	if hide := in.providers[connection].HideKeys; hide != nil {
		a.Payload = hide(a.Payload)
	}
	event, err := in.ledger.Take(ctx, a)
	if err != nil {
		return event, fmt.Errorf("store the event: %w", err)
	}
	outcome, level := outcomeOf(event), slog.LevelInfo
	attrs := []slog.Attr{
		slog.String("connection", connection), slog.String("event", ids.Event.Format(event.ID)),
		slog.String("provider_id", event.ProviderID), slog.String("type", event.Type), slog.String("outcome", string(outcome)),
	}
	if event.Error != "" {
		attrs, level = append(attrs, slog.String("error", event.Error)), slog.LevelWarn
	}
	in.log.LogAttrs(ctx, level, "delivery received", attrs...)
	return event, nil
}

func outcomeOf(e ledger.Taken) Outcome {
	switch {
	case e.Repeat:
		return Duplicate
	case e.State == store.Processed:
		return Processed
	case e.State == store.Ignored:
		return Ignored
	}
	return Pending
}

// keyOf returns an event's id, the hash of one that is unfit to be a key, or that of the
// body where there is none.
func keyOf(e provider.Event, d provider.Delivery) string {
	if provider.ValidID(e.ID) {
		return e.ID
	}
	if e.ID != "" {
		d.Body = []byte(e.ID)
	}
	sum := sha256.Sum256(d.Body)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// translate never fails: what goes wrong is stored with the event.
func (in *Inbox) translate(connection string, d provider.Delivery) (a ledger.Attempt) {
	a = ledger.Attempt{Connection: connection, Payload: d.Body}
	p, ok := in.providers[connection]
	if !ok {
		a.Err = fmt.Errorf("connection %q is not in the configuration; put it back to repair its events", connection)
		return a
	}
	defer func() {
		if cause := recover(); cause != nil {
			a.Err = fmt.Errorf("a bug in Paidup, please report it: panic in a translation: %v", cause)
		}
	}()
	if provider.TooDeep(d.Body) {
		// The header alone may still name the event.
		a.Event, _ = p.Translate(provider.Delivery{Header: d.Header})
		a.Err = fmt.Errorf("the body cannot be read: %w", provider.ErrTooDeep)
		return a
	}
	a.Event, a.Err = p.Translate(d)
	if !provider.ValidID(a.Event.Type) {
		a.Event.Type = ""
	}
	if !provider.ValidID(a.Event.Observation.Customer.ID) {
		a.Event.Observation.Customer.ID = ""
	}
	return a
}
