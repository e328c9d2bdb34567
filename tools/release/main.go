// Command release builds Paidup's archives, with their checksums. Run it from the
// top of the repository:
//
//	go run ./tools/release -version v1.0.0
//
// It first runs .ci/mutants, which takes too long for every commit.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// A version ends up in file names and in the linker's flags.
var versionForm = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func main() {
	version := flag.String("version", "", "the version to stamp, such as v1.0.0")
	out := flag.String("out", "dist", "the `folder` for the archives")
	only := flag.String("only", "", "build just this `platform`, such as linux/amd64, to try it out; skips the mutants")
	flag.Parse()
	if err := release(*version, *out, *only); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(version, out, only string) error {
	wanted := platforms
	switch {
	case !versionForm.MatchString(version):
		return errors.New("give -version, such as v1.0.0 or v1.1.0-rc.1")
	case slices.Contains(platforms, only):
		wanted = []string{only}
	case only != "":
		return fmt.Errorf("-only must be one of %s", strings.Join(platforms, ", "))
	default:
		if err := runMutants(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(out, 0o750); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range wanted {
		name, archive, err := build(version, platform)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o600)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o600)
}

func runMutants() error {
	mutants := exec.Command("bash", ".ci/mutants")
	mutants.Stdout, mutants.Stderr = os.Stderr, os.Stderr
	if err := mutants.Run(); err != nil {
		return fmt.Errorf(".ci/mutants: %w, so nothing was built; mend what it reports, and run this from the top of the repository", err)
	}
	return nil
}

func build(version, platform string) (name string, archive []byte, err error) {
	folder, err := os.MkdirTemp("", "paidup-release-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(folder)

	system, processor, _ := strings.Cut(platform, "/")
	program, extension, pack := "paidup", ".tar.gz", tarball
	if system == "windows" {
		program, extension, pack = "paidup.exe", ".zip", zipped
	}
	compile := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", filepath.Join(folder, program),
		"-ldflags", "-s -w -X github.com/paidup-dev/paidup/internal/cli.version="+version, "./cmd/paidup")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, fmt.Errorf("go build: %w; run this from the top of the repository", err)
	}

	files := []file{{name: filepath.Join(folder, program), mode: 0o755}, {name: "LICENSE.txt", mode: 0o644}, {name: "README.md", mode: 0o644}, {name: "CHANGELOG.md", mode: 0o644}}
	if system == "linux" {
		files = append(files, file{name: "deploy/paidup.service", mode: 0o644}, file{name: "deploy/paidup.toml", mode: 0o644})
	}
	for i := range files {
		files[i].content, err = os.ReadFile(files[i].name)
		if err != nil {
			return "", nil, err
		}
	}
	files[0].name = program
	archive, err = pack(files)
	return fmt.Sprintf("paidup_%s_%s_%s%s", version, system, processor, extension), archive, err
}
