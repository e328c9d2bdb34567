package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/user"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"github.com/paidup-dev/paidup/internal/app"
	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/store"
)

// env is what every command has to work with. Results go to stdout; progress,
// hints and logs go to stderr.
type env struct {
	config         string
	stdin          io.Reader
	stdout, stderr io.Writer
}

// chooseConfig puts the configuration's own variable before PAIDUP_CONFIG, which the
// Docker image sets, and --config before both.
func chooseConfig(parsed *kong.Context, file string) string {
	flagged := slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == "config" })
	if !flagged && os.Getenv(config.Variable) != "" {
		return config.FromVariable
	}
	return file
}

func (e *env) configPath() string { return cmp.Or(e.config, "paidup.toml") }

// withDatabase runs work that needs only the database, and so none of the secrets.
func (e *env) withDatabase(ctx context.Context, work func(*app.App) error) error {
	return e.withApp(ctx, config.LoadWithoutSecrets, work)
}

// withApp runs work on the configuration as load reads it. It publishes no
// catalog, so the command resolves as the running servers do.
func (e *env) withApp(ctx context.Context, load func(string) (config.Config, error), work func(*app.App) error) error {
	cfg, err := load(e.configPath())
	if err != nil {
		return err
	}
	a, err := app.Open(ctx, cfg, app.Options{Log: e.logger("text", slog.LevelWarn)})
	if err != nil {
		return err
	}
	return errors.Join(work(a), a.Close())
}

// movedBy is how far the emulator has moved the database's time on. It is for commands that
// work without a database, so one that is missing or out of reach counts as not moved.
func movedBy(ctx context.Context, cfg config.Config) time.Duration {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	var stored store.Clock
	_ = store.Inspect(ctx, cfg.Database, func(v *store.View) (err error) {
		stored, err = v.Clock(ctx)
		return err
	})
	return stored.Ahead
}

func (e *env) logger(format string, level slog.Level) *slog.Logger {
	opts := &slog.HandlerOptions{Level: level}
	if format == "json" {
		return slog.New(slog.NewJSONHandler(printableJSON{e.stderr}, opts))
	}
	return slog.New(slog.NewTextHandler(e.stderr, opts))
}

// operator names whoever runs the command, in history.
func operator() string {
	if u, err := user.Current(); err == nil {
		return "cli:" + u.Username
	}
	return "cli"
}

// copying runs work on the database's setting. Unlike withDatabase, it creates
// no database where there is none.
func (e *env) copying(ctx context.Context, work func(database string) error) error {
	cfg, err := config.LoadWithoutSecrets(e.configPath())
	if err != nil {
		return err
	}
	err = work(cfg.Database)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted before the copy was complete; run the same command to begin again")
	}
	return err
}
