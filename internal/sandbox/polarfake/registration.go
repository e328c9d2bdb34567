package polarfake

import (
	"cmp"
	"net/http"
	"slices"
)

// An Endpoint is the true state of a webhook endpoint.
type Endpoint struct {
	// ID is ignored by [Fake.AddEndpoint].
	ID, URL string
	// Format defaults to [Raw], Events to all that the fake sends, and Secret to a new one.
	Format   Format
	Events   []string
	Secret   string
	Disabled bool
	// Version is ignored by [Fake.AddEndpoint].
	Version string
}

// A registration is an endpoint as the API knows it.
type registration struct {
	id                         id
	createdAt, modifiedAt      instant
	url, name, secret, version string
	format                     Format
	events                     []string // replaced, never changed
	disabled                   bool
}

func (e *registration) snapshot() Endpoint {
	return Endpoint{ID: e.id.String(), URL: e.url, Format: e.format, Events: slices.Clone(e.events), Secret: e.secret, Disabled: e.disabled, Version: e.version}
}

// Endpoints returns every endpoint's true state. Events are recorded for the first.
func (f *Fake) Endpoints() (all []Endpoint) {
	f.locked(func() {
		for _, e := range f.endpoints {
			all = append(all, e.snapshot())
		}
	})
	return all
}

// AddEndpoint lists a further endpoint, for which no event is ever recorded. It
// returns it with its defaults filled in.
func (f *Fake) AddEndpoint(in Endpoint) (added Endpoint) {
	f.locked(func() {
		f.readClock()
		e := f.register()
		e.url, e.disabled = in.URL, in.Disabled
		e.format, e.secret = cmp.Or(in.Format, e.format), cmp.Or(in.Secret, e.secret)
		if len(in.Events) > 0 {
			e.events = slices.Clone(in.Events)
		}
		added = e.snapshot()
	})
	return added
}

func (f *Fake) register() *registration {
	e := &registration{
		id: randomID(f.otherIDs), createdAt: f.now, secret: randomSecret(f.otherIDs), version: f.current(), format: Raw, events: eventTypes,
	}
	f.endpoints = append(f.endpoints, e)
	return e
}

// An endpointUpdate leaves alone what it does not name.
type endpointUpdate struct {
	URL        string   `json:"url"`
	Name       string   `json:"name"`
	Format     Format   `json:"format"`
	Events     []string `json:"events"`
	Enabled    *bool    `json:"enabled"`
	APIVersion string   `json:"api_version"`
}

// check admits any http or https URL, where Polar wants https and a public host.
func (in endpointUpdate) check(versions []string) (refusal reply, refused bool) {
	switch {
	case in.URL != "" && !isHTTP(in.URL):
		return invalid("body", "url", in.URL, "Input should be a valid URL"), true
	case !slices.Contains([]Format{"", Raw, Discord, Slack}, in.Format):
		return invalid("body", "format", string(in.Format), "Input should be 'raw', 'discord' or 'slack'"), true
	case in.APIVersion != "" && !slices.Contains(versions, in.APIVersion):
		return invalid("body", "api_version", in.APIVersion, "Input should be a supported API version"), true
	}
	for _, eventType := range in.Events {
		if !slices.Contains(AllEvents(), eventType) {
			return invalid("body", "events", eventType, "Input should be an event type"), true
		}
	}
	return reply{}, false
}

func (in endpointUpdate) applyTo(e *registration) {
	e.url, e.name = cmp.Or(in.URL, e.url), cmp.Or(in.Name, e.name)
	e.format, e.version = cmp.Or(in.Format, e.format), cmp.Or(in.APIVersion, e.version)
	if in.Events != nil {
		e.events = in.Events
	}
	if in.Enabled != nil {
		e.disabled = !*in.Enabled
	}
}

func (f *Fake) postEndpoint(_ *http.Request, in endpointUpdate) reply {
	switch {
	case in.URL == "":
		return invalid("body", "url", "", "Field required")
	case in.Format == "":
		return invalid("body", "format", "", "Field required")
	case in.Events == nil:
		return invalid("body", "events", "", "Field required")
	}
	if refusal, refused := in.check(f.versions); refused {
		return refusal
	}
	e := &f.endpoint.registration
	if !f.endpoint.vacant {
		e = f.register()
	}
	f.endpoint.vacant, e.disabled = false, false
	in.applyTo(e)
	return reply{http.StatusCreated, f.endpointBody(e)}
}

func (f *Fake) patchEndpoint(r *http.Request, in endpointUpdate) reply {
	if refusal, refused := in.check(f.versions); refused {
		return refusal
	}
	for _, e := range f.endpoints {
		if e.id.String() == r.PathValue("id") {
			in.applyTo(e)
			e.modifiedAt = f.now
			return reply{http.StatusOK, f.endpointBody(e)}
		}
	}
	return missingObject
}

func (f *Fake) listEndpoints(r *http.Request, _ instant) reply {
	return page(r.URL.Query(), len(f.endpoints), func(i int) any { return f.endpointBody(f.endpoints[i]) })
}

type endpointBody struct {
	stamps
	URL               string   `json:"url"`
	Name              *string  `json:"name"`
	Format            Format   `json:"format"`
	Secret            string   `json:"secret"`
	OrganizationID    id       `json:"organization_id"`
	Events            []string `json:"events"`
	Enabled           bool     `json:"enabled"`
	APIVersion        string   `json:"api_version"`
	StandardSignature bool     `json:"uses_standard_webhook_signature"`
}

func (f *Fake) endpointBody(e *registration) endpointBody {
	return endpointBody{
		stamps: stamps{e.id, e.createdAt, e.modifiedAt},
		URL:    e.url, Name: orNull(e.name), Format: e.format, Secret: e.secret, OrganizationID: f.organizationID,
		Events: e.events, Enabled: !e.disabled, APIVersion: e.version,
		StandardSignature: e != f.endpoints[0] || f.endpoint.key == DecodedKey,
	}
}
