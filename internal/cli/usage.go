package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/core/entitlement"
	"github.com/paidup-dev/paidup/internal/usage"
)

// errNotAllowed has an exit code of its own, since after a failure a script must try the same key again.
var errNotAllowed = errors.New("too little remains, so nothing was spent; grant more, or add --force for work that is done already")

type usageCommand struct {
	Show    usageShowCommand    `cmd:"" help:"Show what is left of a subject's meter."`
	Spend   usageSpendCommand   `cmd:"" help:"Spend some of a meter, and exit 3 if too little remains."`
	Release usageReleaseCommand `cmd:"" help:"Give a spending back."`
}

func (*usageCommand) Help() string {
	return `Example:

	paidup usage show org_42 credits`
}

type usageShowCommand struct {
	featureOf
	output
}

func (*usageShowCommand) Help() string {
	return `What remains is what is left of this window's allowance, and of packs.

Example:

	paidup usage show org_42 credits`
}

func (c *usageShowCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		b, err := a.Usage.Balance(ctx, c.limit())
		if err != nil {
			return err
		}
		return c.print(e, b, func(t *table) { showBalance(t, b) })
	})
}

func showBalance(t *table, b usage.Balance) {
	t.row("Allowance", orUnlimited(b.Limit))
	t.row("Used of it", number(b.Used))
	showRemaining(t, b.Remaining, b.ResetsAt)
	if len(b.Packs) > 0 {
		t.row()
		t.row("PACK", "PLAN", "AMOUNT", "REMAINING", "ENDS")
	}
	for _, p := range b.Packs {
		t.row(p.Source, orDash(p.Plan), number(p.Amount), number(p.Remaining), orDash(timestamp(p.Until)))
	}
}

func showRemaining(t *table, remaining *int64, resets *time.Time) {
	t.row("Remaining", orUnlimited(remaining))
	t.row("Resets", cmp.Or(timestamp(*cmp.Or(resets, &time.Time{})), "never"))
}

func orUnlimited(n *int64) string {
	if n == nil {
		return "unlimited"
	}
	return number(*n)
}

// perWindow follows the amount of a meter's allowance.
func perWindow(f entitlement.Feature) string {
	if f.Resets == entitlement.Never {
		return " in all"
	}
	return " a " + string(f.Resets)
}

type usageSpendCommand struct {
	featureOf
	Amount         int64  `arg:"" help:"A whole number, 1 or more."`
	IdempotencyKey string `required:"" placeholder:"KEY" help:"Names this spending, as your job's id would. A repeat with it spends nothing more."`
	Force          bool   `help:"Record work that is done already, even past the limit."`
	output
}

func (*usageSpendCommand) Help() string {
	return `It spends all or nothing, and exits 3 if too little remains. After exit code 1 the spending
may or may not be stored, so run it again with the same key.

Example:

	paidup usage spend org_42 credits 25 --idempotency-key job_81`
}

func (c *usageSpendCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		s, err := a.Usage.Spend(ctx, c.Subject, c.IdempotencyKey, usage.SpendRequest{Feature: c.Feature, Amount: c.Amount, Force: c.Force})
		if err != nil {
			return err
		}
		allowed, refusal := "yes", error(nil)
		if !s.Allowed {
			allowed, refusal = "no", errNotAllowed
		}
		return cmp.Or(c.print(e, s, func(t *table) {
			t.row("Allowed", allowed)
			showRemaining(t, s.Remaining, s.ResetsAt)
		}), refusal)
	})
}

type usageReleaseCommand struct {
	Subject        string `arg:"" help:"Whose spending it was."`
	IdempotencyKey string `required:"" placeholder:"KEY" help:"The one that the spending was made with."`
	Amount         *int64 `placeholder:"N" help:"How much to give back; the default is all of it."`
	output
}

func (*usageReleaseCommand) Help() string {
	return `A spending is released once, to the window and the packs that it came from. A repeat changes nothing.

Example:

	paidup usage release org_42 --idempotency-key job_81 --amount 10`
}

func (c *usageReleaseCommand) Run(ctx context.Context, e *env) error {
	return e.withDatabase(ctx, func(a *app.App) error {
		done, err := a.Usage.Release(ctx, c.Subject, usage.ReleaseRequest{Key: c.IdempotencyKey, Amount: c.Amount})
		if err != nil {
			return err
		}
		return c.print(e, done, func(t *table) {
			t.row("Released", number(done.Released)+" "+done.Feature)
			showBalance(t, done.Balance)
		})
	})
}
