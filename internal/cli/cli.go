// Package cli is the command line: flags, output and exit codes. It holds no
// rules of its own.
//
// A command is a struct in a file of its own and a field of root. Its Help
// method ends with an example, and its Run method takes the context and the env.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/provider"
)

const (
	exitOK         = 0
	exitFailed     = 1
	exitUsage      = 2
	exitNotAllowed = 3
)

type root struct {
	Config string `placeholder:"FILE" env:"PAIDUP_CONFIG" help:"The configuration file; the default is ./paidup.toml. PAIDUP_CONFIG_TOML may hold its text instead."`

	Demo         demoCommand         `cmd:"" help:"See Paidup work, with no account and no set-up."`
	Init         initCommand         `cmd:"" help:"Write a first paidup.toml, with fresh keys."`
	Serve        serveCommand        `cmd:"" help:"Receive webhooks and answer questions about entitlements."`
	Emulator     emulatorCommand     `cmd:"" help:"Imitate your provider for your catalog, on this machine."`
	Entitlements entitlementsCommand `cmd:"" help:"Show what a subject has paid for, right now."`
	Explain      explainCommand      `cmd:"" help:"Say why a subject has what it has, and how that came about."`
	Subjects     subjectsCommand     `cmd:"" help:"List subjects by plan and status."`
	Stats        statsCommand        `cmd:"" help:"Count paying subjects and monthly recurring revenue."`
	Events       eventsCommand       `cmd:"" help:"Look at, repair and prune the events that providers sent."`
	Alerts       alertsCommand       `cmd:"" help:"Show what needs a person, and exit 1 if anything does."`
	Notify       notifyCommand       `cmd:"" help:"See and test the channels that are told of alerts."`
	Keys         keysCommand         `cmd:"" help:"Show when each API key was last used."`
	Doctor       doctorCommand       `cmd:"" help:"Compare the configuration with the provider's account, and exit 1 on a problem."`
	Plans        plansCommand        `cmd:"" help:"Show the plans, with the prices that applications see."`
	Quote        quoteCommand        `cmd:"" help:"Price a number of seats from the provider's tiers."`
	Reconcile    reconcileCommand    `cmd:"" help:"Read everything from the provider, and take in what was missed."`
	Assign       assignCommand       `cmd:"" help:"Give or move a purchase to a subject."`
	Owners       ownersCommand       `cmd:"" help:"List the paid purchases that have no subject, and suggest one for each."`
	Diff         diffCommand         `cmd:"" help:"Show who would gain or lose, under an edited catalog or against your own table."`
	Backup       backupCommand       `cmd:"" help:"Copy a SQLite database to a file, while it is in use."`
	Export       exportCommand       `cmd:"" help:"Write all the data as JSON lines."`
	Clone        cloneCommand        `cmd:"" help:"Move a SQLite database to PostgreSQL."`
	Erase        eraseCommand        `cmd:"" help:"Remove a person's details, and keep their access."`
	Grants       grantsCommand       `cmd:"" help:"Give plans and features by hand."`
	Holders      holdersCommand      `cmd:"" help:"See, take and free a subject's seats."`
	Usage        usageCommand        `cmd:"" help:"See, spend and give back a subject's credits."`
	Licenses     licensesCommand     `cmd:"" help:"Look after licence keys and their devices."`
	Pushes       pushesCommand       `cmd:"" help:"See failing pushes, and push again."`
	Receipts     receiptsCommand     `cmd:"" help:"See the receipts, and retry one."`
	TestWebhook  testWebhookCommand  `cmd:"" help:"Send a made-up order, or its refund, to the running server."`
	Types        typesCommand        `cmd:"" help:"Print the names of features, plans and offers as TypeScript."`
	Completion   completionCommand   `cmd:"" help:"Print the script that completes commands and flags in a shell."`
	Version      versionCommand      `cmd:"" help:"Show this program's version."`
}

const description = `Paidup turns a billing provider's webhooks into entitlements.

Example:

	paidup demo`

// Main runs one command line, given without the program's name, and returns the
// exit code. The end of ctx asks the command to stop.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var commands root
	helped := false
	parser := kong.Must(&commands,
		kong.Name("paidup"), kong.Description(description), kong.Writers(stdout, stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.KindMapper(reflect.String, kong.MapperFunc(exactString)),
		// kong would end the process after --help.
		kong.Exit(func(int) { helped = true }),
	)
	if len(args) == 0 {
		// Help that nobody asked for is a usage error.
		parser.Stdout = stderr
		_, _ = parser.Parse([]string{"--help"})
		return exitUsage
	}
	parsed, err := parser.Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		report(stderr, fmt.Errorf("%s\nRun \"%s --help\" for the usage and an example", withoutPasswords(err), commandOf(err)))
		return exitUsage
	}
	err = parsed.Run(&env{config: chooseConfig(parsed, commands.Config), stdin: stdin, stdout: stdout, stderr: stderr})
	if err == nil {
		return exitOK
	}
	report(stderr, err)
	if errors.Is(err, errNotAllowed) {
		return exitNotAllowed
	}
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Class == fault.Invalid {
		return exitUsage
	}
	return exitFailed
}

// exactString keeps an argument's bytes. kong's own mapper replaces those that
// are not UTF-8, which would turn an invalid subject into some other subject.
func exactString(c *kong.DecodeContext, target reflect.Value) error {
	token, err := c.Scan.PopValue("string")
	if err == nil {
		target.SetString(fmt.Sprint(token.Value))
	}
	return err
}

// usagef returns a mistake in the command line that only Run can find.
func usagef(format string, args ...any) error {
	return fault.New(fault.Invalid, "wrong_usage", format, args...)
}

// commandOf names as much of the command as was understood.
func commandOf(err error) string {
	if e, ok := errors.AsType[*kong.ParseError](err); ok && e.Context != nil && e.Context.Selected() != nil {
		return e.Context.Selected().FullPath()
	}
	return "paidup"
}

// report prints an error, which may quote a provider or a buyer.
func report(stderr io.Writer, err error) {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	fmt.Fprintln(stderr, "paidup:", strings.Join(lines, "\n"))
}

var urlPart = regexp.MustCompile(`\S*(://|@|password=)\S*`)

// withoutPasswords is for kong's errors, which quote a misplaced argument, such as
// a URL given without --to.
func withoutPasswords(err error) string {
	return urlPart.ReplaceAllLiteralString(err.Error(), provider.Masked)
}
