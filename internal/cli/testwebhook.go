package cli

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/intake/inbox"
	"github.com/paidup-dev/paidup/internal/ledger"
	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/web/api"
)

type testWebhookCommand struct {
	Subject    string `required:"" placeholder:"ID" help:"Who made the purchase."`
	Plan       string `placeholder:"PLAN" help:"The plan bought; needed where several have products."`
	Quantity   int32  `default:"1" help:"The seats or units bought."`
	Email      string `placeholder:"ADDRESS" help:"The buyer's address."`
	Order      string `placeholder:"ID" help:"The order's id; the default is a new one."`
	Refund     bool   `help:"Refund the order named by --order, in full."`
	Connection string `placeholder:"NAME" help:"The connection to sign for; needed where there are several."`
	URL        string `placeholder:"URL" help:"Where the server is; the default follows \"listen\"."`
	Force      bool   `help:"Allow a live connection, where the order gives real access."`
	output
}

func (*testWebhookCommand) Help() string {
	return `The order is signed with the connection's own secret. Its id starts with ` + billing.TestPrefix + `,
and no provider is ever asked about it. The same --order twice is a duplicate.

Example:

	paidup test-webhook --subject org_42 --plan team --quantity 5 --order first
	paidup test-webhook --subject org_42 --plan team --order first --refund`
}

// sentOrder is the server's answer, and what it was about.
type sentOrder struct {
	api.Received
	Order string `json:"order"`
	Plan  string `json:"plan"`
}

func (c *testWebhookCommand) Run(ctx context.Context, e *env) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	cfg, err := config.Load(e.configPath())
	if err != nil {
		return err
	}
	connection, err := chooseOnWeb(cfg, c.Connection)
	if err != nil {
		return err
	}
	signer, err := app.Signer(cfg, connection)
	if err != nil {
		return err
	}
	if cfg.Connections[connection].Mode == "live" && !c.Force {
		return fmt.Errorf("connection %q is live, so a made-up order would give real access; add --force if you mean it", connection)
	}
	plan, product, err := chooseProduct(cfg, connection, c.Plan)
	if err != nil {
		return err
	}
	endpoint, err := c.endpoint(cfg, connection)
	if err != nil {
		return err
	}
	order := c.order(product)
	if c.URL == "" {
		order.Ahead = movedBy(ctx, cfg)
	}
	delivery, err := signer.SignOrder(order, time.Now())
	if err != nil {
		return err
	}
	sent := sentOrder{Order: order.ID, Plan: plan}
	sent.Received, err = deliver(ctx, endpoint, delivery)
	if err != nil {
		return err
	}
	err = c.print(e, sent, func(t *table) {
		t.row("Outcome", string(sent.Outcome))
		t.row("Order", sent.Order)
		t.row("Plan", sent.Plan)
	})
	if err == nil && sent.Outcome != inbox.Processed && sent.Outcome != inbox.Duplicate {
		return errors.New(`the server stored the event but did not apply it; "paidup events list" says why`)
	}
	// The server behind --url may have another database than this configuration's.
	if err == nil && c.Refund && c.URL == "" && neverBought(ctx, e, cfg, connection, order) {
		fmt.Fprintf(e.stderr, "Connection %q never got the purchase of order %s, so this refund ended nobody's access. "+
			"Pass --order the id that the purchase printed.\n", connection, order.ID)
	}
	return err
}

// neverBought reports whether the database lacks the event of an order's purchase.
// It only serves a hint, so any failure counts as no.
func neverBought(ctx context.Context, e *env, cfg config.Config, connection string, order provider.TestOrder) bool {
	p, err := app.Provider(cfg, connection)
	if err != nil || p.Signer == nil {
		return false
	}
	order.Refunded = false
	purchase, errSign := p.Signer.SignOrder(order, time.Now())
	event, errTranslate := p.Translate(purchase)
	return errSign == nil && errTranslate == nil && errors.Is(e.withDatabase(ctx, func(a *app.App) error {
		_, err := a.DB.EventByKey(ctx, connection, event.ID)
		return err
	}), store.ErrNotFound)
}

func (c *testWebhookCommand) checkFlags() error {
	if err := ledger.CheckSubject(c.Subject); err != nil {
		return fmt.Errorf("--subject: %w", err)
	}
	switch {
	case c.Refund && c.Order == "":
		return usagef("--refund needs --order, with the id that the purchase printed")
	case c.Quantity < 1:
		return usagef("--quantity must be 1 or more")
	case !provider.ValidID(madeUpID(c.Order)):
		return usagef("--order must be at most %d bytes of UTF-8, with no control characters", provider.MaxIDBytes-len(billing.TestPrefix))
	}
	return nil
}

func (c *testWebhookCommand) order(product string) provider.TestOrder {
	id := c.Order
	if id == "" {
		id = strings.ToLower(rand.Text()[:12])
	}
	// A hash fits where a subject of 255 bytes and the prefix would not.
	customer := sha256.Sum256([]byte(c.Subject))
	return provider.TestOrder{
		ID: madeUpID(id), CustomerID: madeUpID(fmt.Sprintf("customer_%x", customer[:8])),
		Subject: c.Subject, Product: product, Quantity: int64(c.Quantity), Email: c.Email, Refunded: c.Refund,
	}
}

func madeUpID(id string) string {
	return billing.TestPrefix + strings.TrimPrefix(id, billing.TestPrefix)
}

// endpoint returns the URL of the connection's webhook route.
func (c *testWebhookCommand) endpoint(cfg config.Config, connection string) (*url.URL, error) {
	path := webhookPath(connection)
	if c.URL != "" {
		u, err := url.Parse(strings.TrimSuffix(strings.TrimRight(c.URL, "/"), path))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return nil, usagef("--url is not an http or https URL; write it like http://127.0.0.1:8080")
		}
		return u.JoinPath(path), nil
	}
	return serverURL(cfg, path, "--url")
}
