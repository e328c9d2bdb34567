package apptest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
)

// ChatSecret is the part of a Chat's URL that must never be shown.
const ChatSecret = "T0-hook-secret"

// Chat stands in for a webhook of Slack or Discord.
type Chat struct {
	URL string

	t      testing.TB
	mu     sync.Mutex
	before func(http.ResponseWriter) (refused bool)
	posts  []Post
}

// Post is a message that a Chat took.
type Post struct{ Text, Body, Query string }

// NewChat starts a Chat.
func NewChat(t testing.TB) *Chat {
	c := &Chat{t: t}
	server := httptest.NewServer(http.HandlerFunc(c.serve))
	t.Cleanup(server.Close)
	c.URL = server.URL + "/services/" + ChatSecret
	return c
}

// AsSlack adds the Chat as a channel.
func (c *Chat) AsSlack(name string) Option { return WithChannel(name, config.Channel{SlackURL: c.URL}) }

// WithChannel adds a channel.
func WithChannel(name string, c config.Channel) Option {
	return func(w *World) { w.Config.Notify[name] = c }
}

// Before has each request pass through a function, which may refuse it; nil ends that.
func (c *Chat) Before(f func(http.ResponseWriter) (refused bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.before = f
}

// Refuse answers each request with a status, and a body that repeats the URL.
func (c *Chat) Refuse(status int) {
	c.Before(func(w http.ResponseWriter) bool {
		http.Error(w, c.URL, status)
		return true
	})
}

func (c *Chat) serve(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	before := c.before
	c.mu.Unlock()
	if before != nil && before(w) {
		return
	}
	var m struct{ Text, Content string }
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &m) != nil || r.Header.Get("Content-Type") != "application/json" || len(m.Content) > 2000 {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.posts = append(c.posts, Post{Text: cmp.Or(m.Text, m.Content), Body: string(body), Query: r.URL.RawQuery})
}

// Take removes and returns the messages so far.
func (c *Chat) Take() (posts []Post) {
	c.mu.Lock()
	defer c.mu.Unlock()
	posts, c.posts = c.posts, nil
	return posts
}

// WantOne checks that just one message has come since the last look, with some phrases.
func (c *Chat) WantOne(phrases ...string) Post {
	c.t.Helper()
	posts := c.Take()
	if len(posts) != 1 {
		c.t.Fatalf("%d messages came, want one with %q: %q", len(posts), phrases, posts)
	}
	WantText(c.t, posts[0].Text, phrases...)
	return posts[0]
}

// WantNone checks that no message has come since the last look.
func (c *Chat) WantNone() {
	c.t.Helper()
	if posts := c.Take(); len(posts) > 0 {
		c.t.Fatalf("messages came, want none: %q", posts)
	}
}
