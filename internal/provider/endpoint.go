package provider

import (
	"errors"
	"fmt"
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

// SameURL allows for what providers normalise, and for a trailing slash.
func SameURL(a, b string) bool {
	normal := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return address
		}
		return strings.TrimSuffix(strings.ToLower(u.Host), ":443") + strings.TrimSuffix(u.Path, "/")
	}
	return normal(a) == normal(b)
}

// Registered returns a new endpoint, or says why there is none. scope is what a token needs to make one.
func Registered(id, secret, scope string, err error) (Registration, error) {
	switch refused := RefusalOf(err); {
	case refused.Field == "url" || refused.Field == "destination":
		err = errors.New("the URL was refused; the provider needs https and a public host, so use a tunnel on a laptop")
	case refused.Cause == ScopeMissing:
		err = fmt.Errorf("the token lacks the scope %s; use one that has it, or add the endpoint in the provider's dashboard", scope)
	case err == nil && secret == "":
		err = errors.New("the answer has no secret; check api_url")
	}
	return Registration{ID: id, Secret: secret}, err
}
