// Package notify tells operators when an alert opens or closes.
//
// A channel is told how the alerts differ from what it last heard. So a burst is one
// message, and a channel that was down gets the present, and no backlog of the past.
package notify

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
)

// Destination is a channel as it is configured. Each mail address is one, so that
// none waits for another, or gets a repeat because of it.
type Destination struct {
	Name string
	// Kind is "slack", "discord" or "email", and Address is set for the last.
	Kind, Address string
	Sender        Sender
}

// key names the destination in the database and the log.
func (d Destination) key() string { return strings.TrimSpace(d.Name + " " + d.Address) }

// Channel is a destination as operators see it.
type Channel struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind" doc:"slack, discord or email."`
	Address string    `json:"address,omitempty" doc:"A channel with several mail addresses is listed once for each."`
	Waiting int64     `json:"waiting" doc:"The alerts whose opening or closing it has yet to be told."`
	SentAt  time.Time `json:"sent_at,omitzero" doc:"The last notification that it took, tests aside."`
	Error   string    `json:"error,omitempty" doc:"Why the last try failed, if it did."`
}

// ChannelTest is how a test message went.
type ChannelTest struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	Error   string `json:"error,omitempty" doc:"Absent where the channel took the message."`
}

// Channels are those of this process's configuration.
type Channels struct {
	Destinations []Destination
	Wording      Wording
	DB           *store.DB
}

// List returns how each channel stands.
func (s Channels) List(ctx context.Context) (ids.Page[Channel], error) {
	page := ids.Page[Channel]{Items: []Channel{}}
	for _, d := range s.Destinations {
		stored, err := s.DB.Channel(ctx, d.key())
		if err != nil {
			return page, err
		}
		waiting, err := s.DB.CountUntold(ctx, d.key())
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, Channel{Name: d.Name, Kind: d.Kind, Address: d.Address, Waiting: waiting, SentAt: stored.SentAt, Error: stored.Error})
	}
	return page, nil
}

// Test sends a message now to one channel, or to all if name is empty.
func (s Channels) Test(ctx context.Context, name string) (ids.Page[ChannelTest], error) {
	chosen := slices.DeleteFunc(slices.Clone(s.Destinations), func(d Destination) bool { return name != "" && d.Name != name })
	page := ids.Page[ChannelTest]{Items: make([]ChannelTest, len(chosen))}
	switch {
	case len(s.Destinations) == 0:
		return page, fault.New(fault.NotFound, "unknown_channel", "there is no channel; add [notify.NAME] with slack_url, discord_url or email")
	case len(chosen) == 0:
		return page, fault.New(fault.NotFound, "unknown_channel", "there is no channel of that name; use the NAME of a [notify.NAME]")
	}
	var all sync.WaitGroup
	for i, d := range chosen {
		page.Items[i] = ChannelTest{Name: d.Name, Address: d.Address}
		all.Go(func() {
			if failed := d.Sender.send(ctx, s.Wording.test(d.Name)); failed != nil {
				page.Items[i].Error = failed.cause
			}
		})
	}
	all.Wait()
	return page, ctx.Err()
}

// Resume forgets the channels that are gone, so that one which comes back starts afresh.
// Those that were failing are tried at once, since the configuration may have mended them.
func (s Channels) Resume(ctx context.Context) error {
	stored, err := s.DB.Channels(ctx)
	for i := 0; i < len(stored) && err == nil; i++ {
		c := stored[i]
		kept := slices.ContainsFunc(s.Destinations, func(d Destination) bool { return d.key() == c.Name })
		if kept && c.Error == "" {
			continue
		}
		err = write(ctx, s.DB, func(ctx context.Context, tx *store.Tx) error {
			if err := breaker(c.Name).Reset(ctx, tx); err != nil || kept {
				return err
			}
			if err := tx.ClearAlert(ctx, alertKey(c.Name)); err != nil {
				return err
			}
			return tx.DeleteChannel(ctx, c.Name)
		})
	}
	return err
}

func write(ctx context.Context, db *store.DB, work func(context.Context, *store.Tx) error) error {
	return db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.Lock(ctx, store.NotificationsLock); err != nil {
			return err
		}
		return work(ctx, tx)
	})
}
