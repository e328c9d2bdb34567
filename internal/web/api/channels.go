package api

import (
	"context"
	"net/http"

	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/outbound/notify"
)

// ChannelTestRequest is the body that tests a channel.
type ChannelTestRequest struct {
	Channel string `json:"channel,omitempty" doc:"The default is every channel."`
}

func (s *server) channelRoutes() {
	handle(s, route{
		id: "list-channels", method: http.MethodGet, path: "/v1/channels", scope: Admin,
		summary: "List the channels that are told of alerts, with any failure",
	}, func(ctx context.Context, _ *struct{}) (ids.Page[notify.Channel], error) {
		return s.Channels.List(ctx)
	})

	handle(s, route{
		id: "test-channels", method: http.MethodPost, path: "/v1/channels/test", scope: Admin, long: true,
		summary: "Send a test message, and say how it went",
	}, func(ctx context.Context, in *struct{ Body *ChannelTestRequest }) (ids.Page[notify.ChannelTest], error) {
		return s.Channels.Test(ctx, orZero(in.Body).Channel)
	})
}
