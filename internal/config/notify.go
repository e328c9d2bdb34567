package config

import (
	"net/mail"
	"net/url"
	"slices"
	"strings"
)

func decodeChannel(t *table) Channel {
	return Channel{SlackURL: t.secret("slack_url"), DiscordURL: t.secret("discord_url"), Email: t.texts("email")}
}

func (r *report) channel(at keyPath, c Channel, m Mail) Channel {
	if r.origin.withoutSecrets {
		return Channel{}
	}
	var set []string
	for key, given := range map[string]bool{"slack_url": c.SlackURL != "", "discord_url": c.DiscordURL != "", "email": len(c.Email) > 0} {
		if given || r.isUnread(at.with(key)) {
			set = append(set, key)
		}
	}
	slices.Sort(set)
	switch {
	case len(set) == 0:
		r.addf(at, "has nowhere to send; set slack_url, discord_url or email")
	case len(set) > 1:
		r.addf(at.with(set[1]), "is set together with %s; give each a [notify.NAME] of its own", set[0])
	case len(c.Email) > 0 && m == (Mail{}) && !r.isUnread(keyPath{"mail"}):
		r.addf(at.with("email"), needsMail)
	}
	return Channel{
		SlackURL:   r.chatURL(at.with("slack_url"), c.SlackURL),
		DiscordURL: r.chatURL(at.with("discord_url"), c.DiscordURL),
		Email:      r.recipients(at.with("email"), c.Email),
	}
}

// chatURL never quotes the URL, which lets anybody post.
func (r *report) chatURL(at keyPath, raw string) string {
	if raw == "" {
		return ""
	}
	raw = strings.TrimSpace(raw)
	if u, err := url.Parse(raw); err != nil || !isHTTP(u) {
		r.addf(at, "is not an http or https URL; copy the whole webhook URL from the channel's settings")
	}
	return raw
}

func (r *report) recipients(at keyPath, written []string) (addresses []string) {
	for i, entry := range written {
		switch parsed, err := mail.ParseAddress(entry); {
		case err != nil:
			r.addf(at, `%sis not one mail address; write a list, like ["ops@example.com", "ada@example.com"]`, entryOf(i, len(written)))
		case !slices.Contains(addresses, parsed.Address):
			addresses = append(addresses, parsed.Address)
		}
	}
	return addresses
}
