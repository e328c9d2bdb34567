package config

import (
	"fmt"
	"os"
	"strings"
)

const (
	// Variable may hold the whole configuration, for a host that keeps no files.
	Variable = "PAIDUP_CONFIG_TOML"
	// FromVariable is the path that makes Load read Variable, and its name in errors.
	FromVariable = "$" + Variable
)

// loadVariable goes by the conventions of hosting platforms where the text is silent. A
// file does not, since it may be on a machine whose PORT and DATABASE_URL are another
// program's.
func loadVariable(o origin) (Config, error) {
	text := os.Getenv(Variable)
	if len(text) > maxFileBytes {
		return Config{}, fmt.Errorf("%s is larger than %d KiB", o.path, maxFileBytes>>10)
	}
	values, places, err := parse(o.path, []byte(text))
	if err != nil {
		return Config{}, err
	}
	if len(values) == 0 {
		return Config{}, fmt.Errorf("%s has no settings; set it to the whole text of a paidup.toml, with its line breaks", o.path)
	}
	if _, set := values["listen"]; !set && os.Getenv("PORT") != "" {
		values["listen"] = "env:PORT"
	}
	// A SQLite file by default would be lost with the host's disk at the next deploy.
	if _, set := values["database"]; !set {
		values["database"] = "env:DATABASE_URL"
	}
	o.places = places
	return build(o, values)
}

// setting is text for what is no secret, but differs between deployments.
func (t *table) setting(key string) string { return t.fromEnv(key, t.text(key)) }

// fromEnv returns the variable that "env:NAME" names, and any other text as it is.
func (t *table) fromEnv(key, written string) string {
	parts := reference.FindStringSubmatch(strings.TrimSpace(written))
	if parts == nil || !strings.EqualFold(parts[1], "env") {
		return written
	}
	value, err := t.resolve(written, secretFromFile)
	if err != nil {
		t.fail(key, err.Error())
	}
	return value
}

// serverSetting is fromEnv for what a command that only uses the database can do without.
func (t *table) serverSetting(key, written string) string {
	if t.origin.withoutSecrets && reference.MatchString(strings.TrimSpace(written)) {
		return ""
	}
	return t.fromEnv(key, written)
}
