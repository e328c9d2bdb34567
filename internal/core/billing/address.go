package billing

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	bareAddress = regexp.MustCompile(`^[^\s<>@:"]+@[^\s<>@:"]+$`)
	inBrackets  = regexp.MustCompile(`<([^<>]+)>+[,;]?$`)
	mailLink    = regexp.MustCompile(`(?i)^mailto:([^?]+)`)
)

// EmailIn returns the address that a text is, as people copy one: bare, as "Name <address>",
// or as a mailto: link. It returns "" for any other text. net/mail would refuse
// "Doe, Jo <address>", which mail programs show.
func EmailIn(text string) string {
	text = strings.TrimSpace(text)
	if m := inBrackets.FindStringSubmatch(text); m != nil {
		text = strings.TrimSpace(m[1])
	}
	if m := mailLink.FindStringSubmatch(text); m != nil {
		text, _ = url.PathUnescape(m[1])
	}
	if !bareAddress.MatchString(text) || CheckSubject(text) != nil {
		return ""
	}
	return text
}
