package license

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	defaultTimeout = 10 * time.Second
	maxAnswerBytes = 4 << 20
)

// server is Paidup's routes for programs.
type server struct {
	base string
	http http.Client
}

func newServer(base string, client *http.Client) (server, error) {
	u, err := url.Parse(base)
	if base != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || strings.ContainsAny(base, "?#")) {
		return server{}, errors.New(`license: Config.URL must be like "https://billing.example.com", with no password or query`)
	}
	s := server{base: strings.TrimRight(base, "/"), http: *cmp.Or(client, &http.Client{})}
	s.http.Timeout = cmp.Or(s.http.Timeout, defaultTimeout)
	// A redirect could take the key elsewhere.
	s.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return s, nil
}

type call struct {
	Key     string `json:"key"`
	Device  string `json:"device"`
	Label   string `json:"label,omitempty"`
	Replace string `json:"replace,omitempty"`
}

// answer is a verdict, or a problem, which has a code too.
type answer struct {
	Valid   *bool    `json:"valid"`
	Code    string   `json:"code"`
	Token   string   `json:"token"`
	Devices []Device `json:"devices"`
}

// badInput has our own words for these problems, since a stranger's answer could repeat the key.
var badInput = map[string]string{
	"invalid_label":  "the device's label must be one short line; shorten it, or leave it out",
	"invalid_device": "a device's id must be 1 to 255 bytes with no control characters; check this one's, and the one to replace",
	"body_too_large": "the licence key or the label is far too long; check what was pasted",
}

// ask returns the token of an answer with the wanted code. Only a verdict gives a [Refusal].
func (s server) ask(ctx context.Context, action string, c call, want string) (token string, err error) {
	status, body, err := s.post(ctx, action, c)
	if err != nil {
		return "", fmt.Errorf("%w (%w)", ErrUnavailable, err)
	}
	var a answer
	isJSON := json.Unmarshal(body, &a) == nil
	isVerdict := isJSON && status == http.StatusOK && a.Valid != nil
	switch {
	case isVerdict && a.Code == want:
		return a.Token, nil
	case isVerdict && !*a.Valid && refusals[a.Code] != "":
		return "", &Refusal{Code: a.Code, Devices: a.Devices}
	case badInput[a.Code] != "":
		return "", errors.New(badInput[a.Code])
	}
	return "", fmt.Errorf("%w (status %d, with no verdict)", ErrUnavailable, status)
}

func (s server) post(ctx context.Context, action string, c call) (status int, body []byte, err error) {
	if s.base == "" {
		return 0, nil, errors.New("the program has no Config.URL")
	}
	// Strings cannot fail to encode.
	body, _ = json.Marshal(c)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.base+"/licenses/"+action, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return response.StatusCode, body, err
}

// fetch asks for a token. One that does not verify counts as no answer.
func (c *Client) fetch(ctx context.Context, action string, with call) (string, License, error) {
	token, err := c.server.ask(ctx, action, with, "valid")
	if err != nil {
		return "", License{}, err
	}
	l, err := c.verify(token)
	if err != nil {
		return "", License{}, fmt.Errorf("%w (%w)", ErrUnavailable, err)
	}
	return token, l, nil
}
