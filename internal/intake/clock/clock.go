// Package clock lets the emulator move Paidup's time on with its own.
package clock

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/webhook"
)

const (
	day = 24 * time.Hour
	// maxAhead is a hundred years, which is well inside what a Duration holds.
	maxAhead = 36525 * day
)

// Mover takes the emulator's requests to move time.
type Mover struct {
	Config config.Config
	// Now is this host's clock, which judges signatures.
	Now func() time.Time

	DB  *store.DB
	Log *slog.Logger
}

// Verify checks a request's raw bytes. The scheme is the same for every provider,
// since some of their own sign no time.
func (m Mover) Verify(connection string, header http.Header, body []byte) error {
	verifier, err := webhook.NewVerifier(webhook.Polar(), config.ClockSecrets(m.Config.Connections[connection])...)
	if err != nil {
		return err
	}
	return verifier.Verify(header, body, m.Now())
}

// Move puts the clock so many milliseconds ahead of real time, unless it is further
// already, and returns where it then is.
func (m Mover) Move(ctx context.Context, connection string, aheadMS int64) (int64, error) {
	if err := config.CheckMovable(m.Config, connection); err != nil {
		return 0, err
	}
	if aheadMS < 0 || aheadMS > maxAhead.Milliseconds() {
		return 0, fault.New(fault.Invalid, "invalid_request",
			"ahead_ms: it must be from 0 to %d, which is 100 years; to go back to the present, use a new database", maxAhead.Milliseconds())
	}
	stored, err := m.DB.MoveTime(ctx, time.Duration(aheadMS)*time.Millisecond, NeverLive)
	if err == nil {
		m.Log.InfoContext(ctx, "time moved", "connection", connection, "ahead", span(stored))
	}
	return stored.Milliseconds(), err
}

// NeverLive refuses a database that has held a live connection.
func NeverLive(revisions []store.Revision) error {
	for _, r := range revisions {
		for _, name := range slices.Sorted(maps.Keys(r.Connections)) {
			if r.Connections[name].Mode != "sandbox" {
				return config.NotMovable("this database has held the live connection %q; give the emulator a database of its own", name)
			}
		}
	}
	return nil
}

// Notice tells a person how far time was moved.
func Notice(ahead time.Duration) string {
	return "The emulator has moved time on by " + span(ahead) + "."
}

// span gives a length in its largest unit, to the nearest.
func span(d time.Duration) string {
	unit, name := time.Second, "second"
	switch {
	case d >= day:
		unit, name = day, "day"
	case d >= time.Hour:
		unit, name = time.Hour, "hour"
	case d >= time.Minute:
		unit, name = time.Minute, "minute"
	}
	n := d.Round(unit) / unit
	if n != 1 {
		name += "s"
	}
	return fmt.Sprintf("%d %s", int64(n), name)
}
