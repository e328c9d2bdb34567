//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/config"
	"github.com/paidup-dev/paidup/internal/test/apptest"
)

const module = "github.com/paidup-dev/paidup"

// installing skips outside CI: each way compiles the program again.
func installing(t *testing.T) {
	if os.Getenv("CI") == "" {
		t.Skip("set CI=true to install Paidup in each way, which takes some minutes")
	}
	t.Parallel()
}

// sh runs a command in a folder, and returns its output.
func sh(t *testing.T, folder string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = folder, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", command, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// doesTheMainJob has an installed program turn a webhook into entitlements.
func doesTheMainJob(t *testing.T, program, version string) {
	folder := t.TempDir()
	run := func(args ...string) string {
		t.Helper()
		return startProgram(t, program, folder, nil, args...).wantExit(0)
	}
	apptest.WantText(t, run("version"), "paidup "+version+" ")
	run("init", "--listen", freeAddress(t), "--api-url", "http://"+freeAddress(t))
	startProgram(t, program, folder, nil, "serve").await(`msg=listening`)
	run("test-webhook", "--subject", "org_42", "--plan", "team", "--quantity", "7")
	apptest.WantText(t, run("explain", "org_42"), "org_42 has the team plan", "seats: 7.")
}

func TestInstallingFromAnArchive(t *testing.T) {
	installing(t)
	dist, home := t.TempDir(), t.TempDir()
	archive := sh(t, "../../..", nil, "go", "run", "./tools/release", "-version", "v1.2.3", "-out", dist, "-only", runtime.GOOS+"/"+runtime.GOARCH)
	apptest.WantText(t, sh(t, dist, nil, "sha256sum", "--check", "SHA256SUMS"), filepath.Base(archive)+": OK")
	sh(t, home, nil, "tar", "-xzf", archive)
	sh(t, home, nil, "ls", "LICENSE.txt", "deploy/paidup.service", "deploy/paidup.toml")
	doesTheMainJob(t, filepath.Join(home, "paidup"), "v1.2.3")
}

// published commits the tree as it is to a new repository, and returns the
// environment in which Go fetches the module from there, at v0.1.0.
func published(t *testing.T) []string {
	repository := t.TempDir()
	sh(t, "../../..", nil, "sh", "-c", `git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -cf - | tar -xf - -C "$0"`, repository)
	for _, git := range [][]string{{"init"}, {"add", "--all"}, {"commit", "--message", "Publish"}, {"tag", "v0.1.0"}} {
		sh(t, repository, nil, append([]string{"git", "-c", "user.name=Paidup", "-c", "user.email=paidup@example.com"}, git...)...)
	}
	// The made-up version must not stay in the real module cache, which serves the rest.
	downloads := filepath.Join(sh(t, ".", nil, "go", "env", "GOMODCACHE"), "cache", "download")
	return []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + downloads + "," + sh(t, ".", nil, "go", "env", "GOPROXY"),
		"GONOPROXY=" + module, "GOSUMDB=off", "GOWORK=off", "CGO_ENABLED=0", "GOFLAGS=-modcacherw -trimpath -buildvcs=false",
	}
}

func TestInstallingFromAGitURL(t *testing.T) {
	installing(t)
	env := published(t)

	t.Run("the program", func(t *testing.T) {
		home := t.TempDir()
		sh(t, home, append(env, "GOBIN="+home), "go", "install", module+"/cmd/paidup@v0.1.0")
		doesTheMainJob(t, filepath.Join(home, "paidup"), "v0.1.0")
	})

	t.Run("the library", func(t *testing.T) {
		shop := t.TempDir()
		if err := os.CopyFS(shop, os.DirFS("testdata/shop")); err != nil {
			t.Fatal(err)
		}
		sh(t, shop, env, "go", "mod", "init", "example.com/shop")
		sh(t, shop, env, "go", "get", module+"/paiduptest@v0.1.0")
		apptest.Want(t, "what the shop prints", sh(t, shop, env, "go", "run", "."), "before: false, paid: true, refunded: false")
	})
}

func TestTheDeploymentsConfigurationNeedsOnlyWhatComposeSets(t *testing.T) {
	compose, err := os.ReadFile("../../../deploy/compose.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, variable := range regexp.MustCompile(`(?m)^ +([A-Z_]+): `).FindAllSubmatch(compose, -1) {
		t.Setenv(string(variable[1]), "a-long-enough-value-for-"+string(variable[1]))
	}
	if _, err := config.Load("../../../deploy/paidup.toml"); err != nil {
		t.Error(err)
	}
}
