package provider

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Masked stands where a secret was.
const Masked = "[masked]"

// Masker hides the credentials in payloads. It works on text, so that a payload
// that is not JSON is masked too.
type Masker struct {
	// First holds each Factory's Unwrap, and its HideKeys for the payloads that were stored with their keys.
	First       []func(payload []byte) []byte
	secretField *regexp.Regexp
}

// NewMasker masks the link fields that it is given. At any provider, it also masks
// fields named for a secret or a token, and an absolute "url", which is a checkout's.
func NewMasker(linkFields ...string) Masker {
	names := strings.Join(append([]string{`[a-z_]*(?:secret|token)`}, linkFields...), "|")
	return Masker{secretField: regexp.MustCompile(`"(?:` + names + `)"\s*:\s*"((?:[^"\\]|\\.)+)"|"url"\s*:\s*"(http(?:[^"\\]|\\.)+)"`)}
}

// minSecretBytes keeps a short value from masking unrelated text.
const minSecretBytes = 12

// maxSecrets bounds the passes over a payload. Real ones hold fewer than ten.
const maxSecrets = 100

// Mask returns a payload that is fit to show or export. A secret is
// masked wherever it stands, since a checkout's URL repeats its client secret.
// A payload with too many secrets to look for is masked whole.
func (m Masker) Mask(payload []byte) []byte {
	for _, prepare := range m.First {
		payload = prepare(payload)
	}
	var secrets [][]byte
	masked := m.secretField.ReplaceAllFunc(payload, func(field []byte) []byte {
		at := m.secretField.FindSubmatchIndex(field)
		if at[2] < 0 {
			at = at[2:]
		}
		if secret := field[at[2]:at[3]]; len(secret) >= minSecretBytes {
			secrets = append(secrets, secret)
		}
		return bytes.Join([][]byte{field[:at[2]], []byte(Masked), field[at[3]:]}, nil)
	})
	slices.SortFunc(secrets, bytes.Compare)
	secrets = slices.CompactFunc(secrets, bytes.Equal)
	if len(secrets) > maxSecrets {
		return []byte(Masked)
	}
	return maskAll(masked, secrets)
}

// maskAll finds every secret before it replaces any. Otherwise, of two that
// overlap, the second would no longer be found.
func maskAll(text []byte, secrets [][]byte) []byte {
	if len(secrets) == 0 {
		return text
	}
	hidden := make([]bool, len(text))
	for _, secret := range secrets {
		for at := 0; ; {
			skip := bytes.Index(text[at:], secret)
			if skip < 0 {
				break
			}
			at += skip
			for range secret {
				hidden[at] = true
				at++
			}
		}
	}
	var masked []byte
	for i, b := range text {
		if !hidden[i] {
			masked = append(masked, b)
		} else if i == 0 || !hidden[i-1] {
			masked = append(masked, Masked...)
		}
	}
	return masked
}
