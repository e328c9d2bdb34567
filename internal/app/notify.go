package app

import (
	"fmt"
	"maps"
	"slices"

	"github.com/paidup-dev/paidup/internal/ledger/alert"
	"github.com/paidup-dev/paidup/internal/outbound/notify"
	"github.com/paidup-dev/paidup/internal/outbound/push"
	"github.com/paidup-dev/paidup/internal/web/console"
)

func (a *App) alertLogger() alert.Logger { return alert.Logger{DB: a.DB, Log: a.Log} }

// wireNotifications gives each destination a worker, so that a dead one delays no other.
func (a *App) wireNotifications(opts Options) {
	var wording notify.Wording
	if a.Config.PublicURL != "" {
		wording.AlertsURL = a.Config.PublicURL + console.AlertsPath
	}
	for _, c := range a.connections {
		wording.Sandbox = c.Mode == "sandbox"
	}
	a.Channels = notify.Channels{Wording: wording, DB: a.DB}
	a.jobs.Add("alerts", a.alertLogger())
	for _, name := range slices.Sorted(maps.Keys(a.Config.Notify)) {
		for i, d := range a.destinations(name, opts) {
			a.Channels.Destinations = append(a.Channels.Destinations, d)
			// A worker's name is in the metrics, where an address should not be.
			a.jobs.Add(fmt.Sprintf("notify %s %d", name, i+1), notify.Worker{Destination: d, Wording: wording, DB: a.DB, Log: a.Log})
		}
	}
}

func (a *App) destinations(name string, opts Options) (all []notify.Destination) {
	c, client := a.Config.Notify[name], push.NewClient(opts.Transport)
	if c.SlackURL != "" {
		all = append(all, notify.Destination{Name: name, Kind: "slack", Sender: notify.Slack{URL: c.SlackURL, Client: client}})
	}
	if c.DiscordURL != "" {
		all = append(all, notify.Destination{Name: name, Kind: "discord", Sender: notify.Discord{URL: c.DiscordURL, Client: client}})
	}
	for _, address := range c.Email {
		sender := notify.Mail{Service: a.mail.Sender, From: a.mail.From, To: address}
		all = append(all, notify.Destination{Name: name, Kind: "email", Address: address, Sender: sender})
	}
	return all
}
