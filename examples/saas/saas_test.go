package saas_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	// The test cache sees imports, and not what a test builds.
	_ "github.com/paidup-dev/paidup/internal/cli"
	"github.com/paidup-dev/paidup/internal/sandbox/emulator"
	"github.com/paidup-dev/paidup/internal/test/browsertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sources returns the application's files by path. Reading them also shows them to the test cache.
func sources(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, folder := range []string{"src", "public"} {
		must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			files[filepath.ToSlash(path)] = string(text)
			return err
		}))
	}
	return files
}

func TestItNamesNoProviderAndTheReadmeCountsItsBilling(t *testing.T) {
	files := sources(t)
	for path, text := range files {
		if name := regexp.MustCompile(`(?i)polar|stripe|paddle|lemon`).FindString(text); name != "" {
			t.Errorf("%s names %s", path, name)
		}
		if strings.Contains(text, "paidup.") && path != "src/billing.tsx" && path != "src/sandbox.ts" {
			t.Errorf("%s calls Paidup", path)
		}
	}
	lines := 0
	for line := range strings.Lines(files["src/billing.tsx"]) {
		if !regexp.MustCompile(`^\s*(//|import |$)`).MatchString(line) {
			lines++
		}
	}
	readme, err := os.ReadFile("README.md")
	must(t, err)
	if count := fmt.Sprintf("**%d lines**", lines); !strings.Contains(string(readme), count) {
		t.Errorf("README.md does not say %s", count)
	}
}

// build does what npm start does first, but for the installing, and returns the folder of the paidup command.
func build(t *testing.T) string {
	_, noNode := exec.LookPath("node")
	_, noModules := os.Stat("node_modules/@paidup/client/node_modules")
	if err := cmp.Or(noNode, noModules); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("install Node 20, and run npm run prestart in examples/saas: %v", err)
	}
	sources(t)
	bin := t.TempDir()
	for _, command := range [][]string{
		{"go", "build", "-buildvcs=false", "-ldflags=-w", "-o", bin, "../../cmd/paidup"},
		{"node", "node_modules/typescript/bin/tsc", "--project", "../../clients/typescript"},
		{"node", "node_modules/typescript/bin/tsc"},
	} {
		if output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
	}
	return bin
}

// threePorts returns the first of three free ports in a row, below those that the system hands out.
func threePorts() int {
	for {
		first, free := 21_000+3*rand.IntN(3000), true
		for port := first; port < first+3 && free; port++ {
			listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
			free = err == nil && listener.Close() == nil
		}
		if free {
			return first
		}
	}
}

// A customer is Chromium on the running example.
type customer struct {
	browsertest.Tab
	t              *testing.T
	site, emulator string
}

func start(t *testing.T, bin, provider string) (site, controls string) {
	node := exec.CommandContext(t.Context(), "node", "dist/sandbox.js", "--provider", provider)
	node.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "PORT="+strconv.Itoa(threePorts()))
	node.Stderr = t.Output()
	node.Cancel = func() error { return node.Process.Signal(syscall.SIGTERM) }
	stdout, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() }) // It is stopped, so this is always an error.
	lines := bufio.NewReader(stdout)
	next := func() string {
		line, err := lines.ReadString('\n')
		must(t, err)
		return regexp.MustCompile(`http\S+`).FindString(line)
	}
	controls = next()
	return next(), controls
}

// call asks the emulator, with a POST if there is a body.
func call[T any](c customer, path, body string) T {
	c.t.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.emulator+"/emulator/"+path, strings.NewReader(body))
	must(c.t, err)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s: %s", path, response.Status)
	}
	var answer T
	must(c.t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

// sees loads a page until it has a phrase, for what Paidup learns in the background.
func (c customer) sees(path, phrase string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		c.Open(c.site + path)
		if strings.Contains(c.Text("body"), phrase) {
			return
		}
	}
	c.t.Fatalf("%s never said %q, but:\n%s", path, phrase, c.Text("body"))
}

func TestACustomersLifeAtEachProvider(t *testing.T) {
	bin := build(t)
	browser := browsertest.Open(t)
	for _, provider := range []string{"polar", "stripe", "paddle"} {
		t.Run(provider, func(t *testing.T) {
			c := customer{Tab: browsertest.NewTab(browser, t), t: t}
			c.site, c.emulator = start(t, bin, provider)
			tryAndBuy(c)
			runOutOfSeats(c)
			upgrade(c, provider != "polar")
			useTheNewSeats(c)
			runOutOfCredits(c)
			cancelAndUndo(c)
			failToPay(c)
		})
	}
}

func tryAndBuy(c customer) {
	c.sees("/", "$10.00 a seat a month")
	c.Shows("main", "Free 3 projects", "$100.00 a seat a year", "$400.00 once", "500 credits that never expire $20.00 once")
	c.FitsAPhone()
	c.Press("Try it for 14 days, with no card")
	c.Run(chromedp.SetValue("[name=name]", "<b>Acme</b>"))
	c.Press("Create the team")
	c.Shows("body", "<b>Acme</b>", "Your trial ends on", "Projects so far: 0")
	c.Press("Members")
	c.invite("ada", "bob", "ada", "cy")
	c.Shows("main", "3 invited, for 5 seats", "!Inactive", "!Get more seats")

	// The return alone gives access.
	call[emulator.Outcome](c, "webhooks", `{"mode":"held"}`)
	c.Press("Choose a plan")
	c.Press("Buy monthly")
	c.Press("Pay")
	c.Shows("body", "2 seats, $20.00 a month. Renews on "+c.periodEnd(), "!Your trial")
	call[emulator.Outcome](c, "webhooks", `{"mode":"on"}`)
	c.sees("/billing", "$20.00 paid Invoice")
	c.FitsAPhone()
	c.Press("Invoice")
	c.Shows("body", "$20.00", "!Kanbanana")

	c.Open(c.site)
	c.Press("Buy yearly")
	c.Shows("main", "You have a subscription already")
}

func (c customer) subscription() emulator.Subscription {
	return call[emulator.State](c, "state", "").Subscriptions[0]
}

func (c customer) periodEnd() string {
	return c.subscription().PeriodEnd.UTC().Format("2 January 2006")
}

func upgrade(c customer, previews bool) {
	c.Press("Get more seats")
	c.Run(chromedp.SetValue("[name=quantity]", "5"), chromedp.SetValue("[name=offer]", "yearly"))
	c.Press("Review the change")
	c.Shows("h1", "5 seats, billed yearly")
	// The year, less what is left of the month that was paid for.
	c.Shows("dl", map[bool]string{true: "Due now $480.0", false: "Shown on your invoice"}[previews])
	c.Press("Confirm")
	c.Shows("#subscription", "5 seats, $500.00 a year. Renews on "+c.periodEnd())
}

func cancelAndUndo(c customer) {
	c.Press("Billing")
	c.Press("Cancel")
	c.Shows("#subscription", "Cancels on "+c.periodEnd())
	c.Press("Keep my subscription")
	c.Shows("#subscription", "Renews on "+c.periodEnd())
}

func failToPay(c customer) {
	call[emulator.Outcome](c, "subscriptions/"+c.subscription().ID+"/fail-payment", "{}")
	c.sees("/projects", "Your last payment failed.")
	c.Shows("main", "Projects so far")

	call[emulator.Outcome](c, "time", `{"advance":"31d"}`)
	c.sees("/projects", "Upgrade to see reports")
	for _, name := range []string{"One", "Two", "Three"} {
		c.Run(chromedp.SetValue("[name=name]", name))
		c.Press("Add")
	}
	c.Shows("body", "One Two Three Upgrade to add more projects", "!payment failed", "!Your trial")
}
