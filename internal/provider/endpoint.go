package provider

import (
	"net/url"
	"slices"
	"strings"
)

// EndpointAt returns what an endpoint's URL says of it.
func EndpointAt(address, connection string) (s EndpointSetup) {
	if u, err := url.Parse(address); err == nil {
		s.Host, s.PathMatches = u.Host, strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/webhooks/"+connection)
	}
	return s
}

// Unsent returns the needed events that an endpoint is not sent.
func Unsent(needed, sent []string) []string {
	return slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return slices.Contains(sent, name) })
}

// OursBySecret marks the endpoints that have one of our secrets or, where none has,
// those with our route. It is for an API that shows secrets.
func OursBySecret(all []EndpointSetup) []EndpointSetup {
	bySecret := slices.ContainsFunc(all, func(s EndpointSetup) bool { return !s.WrongSecret })
	for i, s := range all {
		all[i].Ours = !s.WrongSecret || s.PathMatches && !bySecret
	}
	return all
}

// OurEndpoints turns an Auditor's answer into an Inspector's.
func OurEndpoints(all []EndpointSetup, err error) ([]Endpoint, error) {
	var ours []Endpoint
	for _, s := range all {
		if s.Ours {
			ours = append(ours, s.Endpoint)
		}
	}
	return ours, err
}
