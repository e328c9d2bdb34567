package console

import (
	"context"
	"net/url"
	"strings"
)

// AlertsPath is the page that notifications link to.
const AlertsPath = root + "/alerts"

func (c *console) notifications(ctx context.Context, _ url.Values) (page, error) {
	channels, err := c.Channels.List(ctx)
	return page{title: "Notifications", section: "notifications", body: notificationsView(channels.Items)}, err
}

func (c *console) testChannel() action {
	return action{
		section: "notifications", title: "Send a test", text: "The channel gets one message, now.", button: "Send a test", about: []string{"channel"},
		do: func(ctx context.Context, form url.Values, _ string) (result, error) {
			tests, err := c.Channels.Test(ctx, form.Get("channel"))
			var taken []string
			for _, test := range tests.Items {
				name := strings.TrimSpace(test.Name + " " + test.Address)
				if test.Error != "" {
					return undone("The test to %s failed: %s.", name, test.Error), err
				}
				taken = append(taken, name)
			}
			return done("The test was sent to %s.", strings.Join(taken, ", ")), err
		},
	}
}

func (c *console) keys(ctx context.Context, _ url.Values) (page, error) {
	keys, err := c.KeyUses.List(ctx)
	return page{title: "Keys", section: "keys", body: keysView(keys.Items)}, err
}
