package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/web/api"
)

// deliver posts as a provider does: it waits ten seconds and follows no redirect.
func deliver(ctx context.Context, endpoint *url.URL, d provider.Delivery) (answer api.Received, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(d.Body))
	if err != nil {
		return answer, err
	}
	maps.Copy(request.Header, d.Header)
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return answer, fmt.Errorf("%w\nStart the server with \"paidup serve\", or say where it is with --url", err)
	}
	defer response.Body.Close()

	var body struct {
		api.Received
		Code   string `json:"code"`
		Detail string `json:"detail"`
	}
	// A body of another shape leaves these empty, which is reported below.
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&body)
	remedy := "check that --url or \"listen\" leads to Paidup, with no redirect on the way"
	switch {
	case response.StatusCode == http.StatusOK && body.Received.Received:
		return body.Received, nil
	case body.Code == "webhook_unverified":
		remedy = "the server has other webhook_secrets than this configuration, or its clock is off; " +
			"restart it with the same secrets, and see its log for the step that failed"
	case body.Code == "unknown_connection":
		remedy = "the server has no such connection; restart it with this configuration"
	case body.Code != "" && body.Detail != "":
		remedy = body.Detail
	}
	return answer, fmt.Errorf("%s answered %s: %s", endpoint.Redacted(), response.Status, remedy)
}
