package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes bounds the configuration and each file that it names. It
// allows thousands of lines; the TOML parser slows with the square of a table's size.
const maxFileBytes = 256 << 10

// Load reads a TOML file, resolves its "env:" and "file:" secrets and its
// relative paths, which start from the file's folder, and checks the result. The
// error names every problem, one a line, and never quotes a secret.
func Load(path string) (Config, error) { return load(origin{path: path}) }

// LoadWithoutSecrets is Load for commands that only use the database, and so
// should run where the other secrets are not set. Of secrets, it resolves "database" alone:
// the Config has no Keys, WebhookSecrets, APIToken, SMTPURL or ResendAPIKey, and
// its Pushes have only their names and Events, and its Notify only their names.
func LoadWithoutSecrets(path string) (Config, error) {
	return load(origin{path: path, withoutSecrets: true})
}

func load(o origin) (Config, error) {
	if o.path == FromVariable {
		return loadVariable(o)
	}
	text, err := readText(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("%s: %w; create it with \"paidup init\", or name another file with --config or PAIDUP_CONFIG", o.path, fs.ErrNotExist)
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w; name a TOML file that this user can read, with --config or PAIDUP_CONFIG", o.path, err)
	}
	values, places, err := parse(o.path, text)
	if err != nil {
		return Config{}, err
	}
	o.places = places
	return build(o, values)
}

// build decodes and checks a file's values.
func build(o origin, values map[string]any) (Config, error) {
	folder, err := filepath.Abs(filepath.Dir(o.path))
	if err != nil {
		return Config{}, fmt.Errorf("%s: find its folder: %w", o.path, err)
	}
	r := newReport(o)
	c := decodeConfig(&table{decoder: &decoder{report: r, folder: folder}, values: values})
	c.origin = o
	c = r.config(c)
	if err := r.err(); err != nil {
		return Config{}, err
	}
	if !isPostgres(c.Database) {
		c.Database = inFolder(folder, c.Database)
	}
	if o.withoutSecrets {
		c.Keys = nil
	}
	return c, nil
}

func inFolder(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// readText returns a file as UTF-8, however a Windows editor saved it. Its
// errors leave the path for the caller to name.
func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(raw) > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than %d KiB", maxFileBytes>>10)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
