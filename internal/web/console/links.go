package console

import (
	"net/url"
	"regexp"
	"strings"
)

const home = "./"

// values makes a query of names and values in turn, leaving out the empty.
func values(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}

// link returns the address of a page.
func link(name string, pairs ...string) string {
	return strings.TrimSuffix(name+"?"+values(pairs...).Encode(), "?")
}

func subjectLink(who string) string { return link("subject", "id", who) }
func eventLink(id string) string    { return link("event", "id", id) }
func runLink(id string) string      { return link("reconciliation", "id", id) }

var localLink = regexp.MustCompile(`^[a-z][a-z-]*(\?[\w%&=+.~-]*)?$`)

// local returns an address that a request gave, unless it could lead out of the console.
func local(address string) string {
	if localLink.MatchString(address) {
		return address
	}
	return home
}

// withCursor returns the address of another page of the same list.
func withCursor(here, cursor string) string {
	name, text, _ := strings.Cut(here, "?")
	query, _ := url.ParseQuery(text)
	if query.Del("cursor"); cursor != "" {
		query.Set("cursor", cursor)
	}
	return strings.TrimSuffix(name+"?"+query.Encode(), "?")
}
