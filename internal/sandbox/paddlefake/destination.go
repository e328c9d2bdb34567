package paddlefake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

type destination struct {
	ID      string              `json:"id"`
	Type    string              `json:"type"`
	URL     string              `json:"destination"`
	Active  bool                `json:"active"`
	Secret  string              `json:"endpoint_secret_key"`
	Traffic string              `json:"traffic_source"`
	Events  []map[string]string `json:"subscribed_events"`
}

var usualEvents = strings.Fields(`
	subscription.created subscription.imported subscription.activated subscription.trialing subscription.updated subscription.past_due
	subscription.paused subscription.resumed subscription.canceled transaction.completed adjustment.created adjustment.updated`)

func destinationOf(e books.Endpoint) destination {
	d := destination{ID: e.ID, Type: "url", URL: e.URL, Active: !e.Disabled, Secret: e.Secret, Traffic: cmp.Or(e.Format, "platform")}
	if len(e.Events) == 0 {
		e.Events = usualEvents
	}
	for _, name := range e.Events {
		d.Events = append(d.Events, map[string]string{"name": name})
	}
	return d
}

func register(w http.ResponseWriter, r *http.Request, desk *books.Desk) {
	var body struct {
		Description string   `json:"description"`
		Type        string   `json:"type"`
		URL         string   `json:"destination"`
		Traffic     string   `json:"traffic_source"`
		Events      []string `json:"subscribed_events"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Description == "" || body.Type != "url" || len(body.Events) == 0 {
		refuse(w, http.StatusBadRequest, "invalid_field")
		return
	}
	answer(w, http.StatusCreated, destinationOf(desk.AddEndpoint(books.Endpoint{URL: body.URL, Format: body.Traffic, Events: body.Events})))
}
