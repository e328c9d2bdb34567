package notify

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/outbound/mail"
	"github.com/paidup-dev/paidup/internal/provider"
)

// Sender is a way to reach a channel: Slack, Discord or Mail.
type Sender interface {
	send(ctx context.Context, m message) *failure
}

// failure holds neither the URL nor the answer's body, which may repeat it.
type failure struct {
	cause string
	// pause is how long the service asked to be left alone.
	pause time.Duration
}

// Slack posts to an incoming webhook.
type Slack struct {
	URL    string
	Client *http.Client
}

// slackText escapes the three characters that Slack's mentions and links are made of.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (s Slack) send(ctx context.Context, m message) *failure {
	return post(ctx, s.Client, "Slack", s.URL, nil, struct {
		Text        string `json:"text"`
		Markdown    bool   `json:"mrkdwn"`
		UnfurlLinks bool   `json:"unfurl_links"`
	}{Text: slackText.Replace(m.text())})
}

// Discord posts to a channel's webhook.
type Discord struct {
	URL    string
	Client *http.Client
}

func (d Discord) send(ctx context.Context, m message) *failure {
	const suppressEmbeds = 1 << 2
	type mentions struct {
		Parse []string `json:"parse"`
	}
	// Without wait, Discord reports no error for a message that it fails to save.
	return post(ctx, d.Client, "Discord", d.URL, map[string]string{"wait": "true"}, struct {
		Content         string   `json:"content"`
		AllowedMentions mentions `json:"allowed_mentions"`
		Flags           int      `json:"flags"`
	}{m.text(), mentions{Parse: []string{}}, suppressEmbeds})
}

func post(ctx context.Context, client *http.Client, service, url string, query map[string]string, payload any) *failure {
	body, errBody := json.Marshal(payload)
	req, errURL := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if errBody != nil || errURL != nil {
		return &failure{cause: "no request could be made of the webhook's URL; copy it again"}
	}
	for name, value := range query {
		values := req.URL.Query()
		values.Set(name, value)
		req.URL.RawQuery = values.Encode()
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "paidup")
	resp, err := client.Do(req)
	if err != nil {
		return &failure{cause: service + " could not be reached: " + provider.NetworkCause(err)}
	}
	defer resp.Body.Close()

	f := &failure{cause: fmt.Sprintf("%s answered %d", service, resp.StatusCode), pause: provider.RetryAfter(resp.Header, 0)}
	switch status := resp.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests:
		f.cause += ", as its rate limit is reached"
	case status < 500:
		f.cause += "; check that the webhook and its channel still exist, and copy its URL again"
	}
	return f
}

// Mail writes to one address.
type Mail struct {
	Service  mail.Sender
	From, To string
}

// send takes a mail that may have gone out for a failure: a repeat does less harm than silence.
func (s Mail) send(ctx context.Context, m message) *failure {
	letter := mail.Message{Key: "notification:" + rand.Text(), From: s.From, ToAddress: s.To, Subject: m.heading, Text: m.body + "\n"}
	err := s.Service.Send(ctx, letter, func() error { return nil })
	if err == nil {
		return nil
	}
	f := &failure{cause: err.Error()}
	failed, ok := errors.AsType[*mail.Error](err)
	if ok {
		f.pause = failed.RetryAfter
	}
	if ok && failed.Outcome == mail.Refused {
		// Its own remedy is for a buyer's address.
		cause, _, _ := strings.Cut(failed.Message, "; ")
		f.cause = cause + "; check the address under [notify], and the [mail] settings"
	}
	return f
}
