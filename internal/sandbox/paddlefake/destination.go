package paddlefake

import (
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

func newDestination(id, url, traffic string, events []string) destination {
	d := destination{ID: id, Type: "url", URL: url, Active: true, Secret: secret, Traffic: traffic}
	for _, name := range events {
		d.Events = append(d.Events, map[string]string{"name": name})
	}
	return d
}

func firstDestination() destination {
	return newDestination("ntfset_1", "https://billing.example.com/webhooks/paddle", "platform", strings.Fields(`
		subscription.created subscription.imported subscription.activated subscription.trialing subscription.updated subscription.past_due
		subscription.paused subscription.resumed subscription.canceled transaction.completed adjustment.created adjustment.updated`))
}

func (d *dialect) register(w http.ResponseWriter, r *http.Request) {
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
	made := newDestination(books.ID("ntfset_", len(d.destinations)+1), body.URL, body.Traffic, body.Events)
	d.destinations = append(d.destinations, made)
	answer(w, http.StatusCreated, made)
}
