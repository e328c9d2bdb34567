package paddlefake

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type destination struct {
	ID      string              `json:"id"`
	Name    string              `json:"description"`
	Type    string              `json:"type"`
	URL     string              `json:"destination"`
	Active  bool                `json:"active"`
	Secret  string              `json:"endpoint_secret_key"`
	Traffic string              `json:"traffic_source"`
	Events  []map[string]string `json:"subscribed_events"`
}

func (d destination) id() string { return d.ID }

var usualEvents = strings.Fields(`
	subscription.created subscription.imported subscription.activated subscription.trialing subscription.updated subscription.past_due
	subscription.paused subscription.resumed subscription.canceled transaction.completed adjustment.created adjustment.updated`)

func destinationOf(e books.Endpoint) destination {
	d := destination{ID: e.ID, Name: e.Name, Type: "url", URL: e.URL, Active: !e.Disabled, Secret: e.Secret, Traffic: cmp.Or(e.Format, "platform")}
	if len(e.Events) == 0 {
		e.Events = usualEvents
	}
	for _, name := range e.Events {
		d.Events = append(d.Events, map[string]string{"name": name})
	}
	return d
}

type newDestination struct {
	Description string   `json:"description"`
	Type        string   `json:"type"`
	URL         string   `json:"destination"`
	Version     int      `json:"api_version"`
	Traffic     string   `json:"traffic_source"`
	Events      []string `json:"subscribed_events"`
	Sensitive   bool     `json:"include_sensitive_fields"`
}

func (d newDestination) add(desk *books.Desk) reply {
	switch {
	case d.Description == "":
		return invalid("description", "is required")
	case d.Type != "url" || !books.IsHTTP(d.URL):
		return invalid("destination", `must be an http or https URL, with the type "url"`)
	case len(d.Events) == 0:
		return invalid("subscribed_events", "name at least one")
	case !slices.Contains([]string{"", "platform", "simulation", "all"}, d.Traffic):
		return invalid("traffic_source", "use platform, simulation or all")
	}
	return created(destinationOf(desk.AddEndpoint(books.Endpoint{URL: d.URL, Name: d.Description, Format: d.Traffic, Events: d.Events})))
}
