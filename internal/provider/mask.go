package provider

import (
	"bytes"
	"regexp"
	"slices"
)

// Masked stands where a secret was.
const Masked = "[masked]"

// secretField matches the fields in which providers put credentials. It works on
// text, so that a payload that is not JSON is masked too.
var secretField = regexp.MustCompile(`"(?:[a-z_]*(?:secret|token)|` + linkFields + `)"\s*:\s*"((?:[^"\\]|\\.)+)"|"url"\s*:\s*"(http(?:[^"\\]|\\.)+)"`)

// linkFields hold links that open a portal, an invoice or a receipt with no sign-in.
// So does a bare "url", where it is absolute: that is a checkout's.
const linkFields = `customer_portal[a-z_]*|update_[a-z_]*payment_method|cancel|cancel_subscription|overview|` +
	`receipt|receipt_url|[a-z_]*invoice_url|invoice_pdf|hosted_[a-z_]*url`

// minSecretBytes keeps a short value from masking unrelated text.
const minSecretBytes = 12

// maxSecrets bounds the passes over a payload. Real ones hold fewer than ten.
const maxSecrets = 100

// MaskSecrets returns a payload that is fit to show or export. A secret is
// masked wherever it stands, since a checkout's URL repeats its client secret.
// A payload with too many secrets to look for is masked whole.
func MaskSecrets(payload []byte) []byte {
	var secrets [][]byte
	masked := secretField.ReplaceAllFunc(payload, func(field []byte) []byte {
		at := secretField.FindSubmatchIndex(field)
		if at[2] < 0 {
			at = at[2:]
		}
		if secret := field[at[2]:at[3]]; len(secret) >= minSecretBytes {
			secrets = append(secrets, secret)
		}
		return bytes.Join([][]byte{field[:at[2]], []byte(Masked), field[at[3]:]}, nil)
	})
	slices.SortFunc(secrets, bytes.Compare)
	if secrets = slices.CompactFunc(secrets, bytes.Equal); len(secrets) > maxSecrets {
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
