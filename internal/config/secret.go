package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const secretForms = `"env:NAME", "file:PATH" or the secret itself`

var (
	// reference splits "env:NAME" and "file:PATH".
	reference = regexp.MustCompile(`(?is)^(env|file):\s*(.*)$`)
	// shellVariable is a reference in another tool's spelling. Taken literally it
	// would be a secret that anyone can guess.
	shellVariable = regexp.MustCompile(`^(\$\{\w+\}|\$[A-Z][A-Z0-9_]*|%[A-Z][A-Z0-9_]*%)$`)
	// variableName matches names, and not the mixed-case or hexadecimal text of a
	// secret that was pasted after "env:".
	variableName = regexp.MustCompile(`^([A-Z_][A-Z0-9_]*|[a-z_]+\d?|.{0,23})$`)
)

func (t *table) secret(key string) string { return t.secretIn(key, secretFromFile) }

// secretIn takes a way to read one that is in a file.
func (t *table) secretIn(key string, fromFile func(path string) (string, error)) string {
	written, ok := typed[string](t, key, secretForms+", in quotes")
	if !ok || t.origin.withoutSecrets {
		return ""
	}
	secret, err := t.resolve(written, fromFile)
	if err != nil {
		t.fail(key, err.Error())
	}
	return secret
}

func (t *table) secrets(key string) []string { return t.secretsIn(key, secretFromFile) }

// secretsIn is secretIn for a list.
func (t *table) secretsIn(key string, fromFile func(path string) (string, error)) []string {
	entries := t.list(key)
	if t.origin.withoutSecrets {
		return nil
	}
	secrets := make([]string, len(entries))
	for i, entry := range entries {
		err := errors.New("is not text; use " + secretForms + ", in quotes")
		if written, ok := entry.(string); ok {
			secrets[i], err = t.resolve(written, fromFile)
		}
		if err != nil {
			t.fail(key, entryOf(i, len(entries))+err.Error())
		}
	}
	return secrets
}

// database resolves even without secrets, since every command needs it.
func (t *table) database(key string) string {
	written, ok := typed[string](t, key, "a path or a postgres:// URL, in quotes")
	if !ok {
		return ""
	}
	if strings.TrimSpace(written) == "" {
		t.fail(key, "is empty; "+databaseRemedy)
		return ""
	}
	database, err := t.resolve(written, secretFromFile)
	if err != nil && strings.HasPrefix(written, "file:") {
		// SQLite has URLs that start the same way.
		err = fmt.Errorf(`%w (for a SQLite database, write its path without "file:")`, err)
	}
	if err != nil {
		t.fail(key, err.Error())
	}
	return database
}

// resolve returns the secret that a value names or is.
func (d *decoder) resolve(written string, fromFile func(path string) (string, error)) (string, error) {
	written = strings.TrimSpace(written)
	parts := reference.FindStringSubmatch(written)
	switch {
	case written == "":
		return "", errors.New("is empty; use " + secretForms)
	case shellVariable.MatchString(written):
		return "", errors.New(`looks like a shell variable, and those are not expanded; write "env:NAME"`)
	case parts == nil:
		return written, nil
	case parts[2] == "":
		return "", errors.New("names no variable or file; use " + secretForms)
	case strings.EqualFold(parts[1], "env"):
		return secretFromEnv(parts[2])
	}
	return fromFile(inFolder(d.folder, parts[2]))
}

func secretFromEnv(name string) (string, error) {
	value, set := os.LookupEnv(name)
	value = strings.TrimSpace(value)
	switch {
	case value != "":
		return value, nil
	case set:
		return "", fmt.Errorf("environment variable %q is empty; give it a value", name)
	case variableName.MatchString(name):
		return "", fmt.Errorf("environment variable %q is not set; set it before Paidup starts", name)
	}
	return "", errors.New(`no environment variable has the name after "env:"; set it, or drop "env:" if that is the secret itself`)
}

// readSecret takes many lines.
func readSecret(path string) (string, error) {
	if !isOneLine(path) {
		return "", errors.New("the path has a control character; " + backslashRemedy)
	}
	text, err := readText(path)
	if err != nil {
		return "", fmt.Errorf("cannot read %q: %w; name a file that holds the value and that this user can read", path, err)
	}
	return strings.TrimSpace(string(text)), nil
}

func secretFromFile(path string) (string, error) {
	value, err := readSecret(path)
	if err == nil && (value == "" || !isOneLine(value)) {
		return "", fmt.Errorf("%q does not hold one line of text; put the value in it, and nothing else", path)
	}
	return value, err
}

func isOneLine(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// entryOf says which entry of a list a message is about, where there is a choice.
func entryOf(i, count int) string {
	if count == 1 {
		return ""
	}
	return fmt.Sprintf("entry %d: ", i+1)
}

func (r *report) optionalSecret(at keyPath, secret string) string {
	if secret == "" {
		return ""
	}
	secret = strings.TrimSpace(secret)
	if fault := secretFault(secret); fault != "" {
		r.addf(at, "%s", fault)
	}
	return secret
}

// secretFault says what is wrong with a resolved secret, or "".
func secretFault(secret string) string {
	switch {
	case secret == "":
		return "is missing or blank; set it to the secret"
	case reference.MatchString(secret):
		return `is a reference, and only the configuration file may hold "env:" or "file:"; give the secret itself`
	case !isOneLine(secret):
		return "has a line break or another control character; copy the secret again, and put it in single quotes if it has a backslash"
	}
	return ""
}
