package cli

import (
	"runtime"
	"runtime/debug"
)

// version is stamped by a release build:
//
//	go build -ldflags "-X github.com/paidup-dev/paidup/internal/cli.version=v1.2.3" ./cmd/paidup
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

type versionCommand struct{ output }

func (*versionCommand) Help() string {
	return `Example:

	paidup version --json`
}

func (c *versionCommand) Run(e *env) error {
	build := struct {
		Version  string `json:"version"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{currentVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	return c.print(e, build, func(t *table) {
		t.row("paidup " + build.Version + " " + build.Go + " " + build.Platform)
	})
}
