package webhook

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
)

const (
	idHeader        = "Webhook-Id"
	timestampHeader = "Webhook-Timestamp"
	signatureHeader = "Webhook-Signature"
	secretPrefix    = "whsec_"
)

// Standard is the scheme of the Standard Webhooks specification
// (https://www.standardwebhooks.com). A secret is padded base64 after an optional
// "whsec_", and the key is the decoded bytes. Other secrets are refused.
func Standard() Scheme {
	return Scheme{name: "Standard Webhooks", keys: standardKeys, parse: parseStandard, sign: signStandard}
}

// Polar is Polar's scheme: the headers of [Standard], signed with either of the
// two keys that Polar derives from a secret. Any secret that is not blank will do.
func Polar() Scheme {
	return Scheme{name: "Polar", keys: polarKeys, parse: parseStandard, sign: signStandard}
}

func standardKeys(secret string) ([]key, error) {
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	if err != nil || len(decoded) == 0 {
		return nil, errors.New(`not a Standard Webhooks secret, which is "whsec_" and padded base64; ` +
			"copy the sender's in full, or make one from the output of `openssl rand -base64 32`")
	}
	return []key{newKey(decoded)}, nil
}

// polarKeys returns two keys on purpose. DO NOT "correct" it to one.
//
// Polar keys its HMAC on the whole secret, prefix and all, if the secret was
// generated before 8 September 2026, chosen by the merchant, or belongs to the
// CLI's forwarder. For secrets generated since, it follows the specification and
// uses the decoded bytes (https://github.com/polarsource/polar/pull/14117). Old
// secrets never expire, and the text does not tell the two apart: both start with
// "whsec_", and both decode. Dropping either key refuses every delivery to some
// sellers, until Polar disables their endpoint. Polar's own SDK tries both.
func polarKeys(secret string) ([]key, error) {
	keys := []key{newKey([]byte(secret))}
	encoded := strings.TrimRight(strings.TrimPrefix(secret, secretPrefix), "=")
	// A bare prefix decodes to the empty key, which everybody knows.
	if decoded, err := base64.RawStdEncoding.DecodeString(encoded); err == nil && len(decoded) > 0 {
		keys = append(keys, newKey(decoded))
	}
	return keys, nil
}

func parseStandard(h http.Header) (claim, error) {
	if err := requireHeaders(h, idHeader, timestampHeader, signatureHeader); err != nil {
		return claim{}, err
	}
	timestamp := h.Get(timestampHeader)
	signedAt, err := parseSeconds(timestampHeader, timestamp)
	if err != nil {
		return claim{}, err
	}
	entries := strings.SplitN(h.Get(signatureHeader), " ", maxSignatures+1)
	signatures, err := parseSignatures(signatureHeader, entries, "v1,", base64.StdEncoding.DecodeString)
	if err != nil {
		return claim{}, err
	}
	return claim{signedAt: signedAt, prefix: h.Get(idHeader) + "." + timestamp + ".", signatures: signatures}, nil
}

func signStandard(m Message, keys []key) (http.Header, error) {
	// A full stop separates the signed parts, and the rest would not survive HTTP.
	unfit := func(r rune) bool { return r == '.' || r <= ' ' || r > '~' }
	if m.ID == "" || strings.ContainsFunc(m.ID, unfit) {
		return nil, errors.New("webhook: Message.ID must be visible ASCII with no full stop, and not empty; a UUID will do")
	}
	timestamp := strconv.FormatInt(m.Time.Unix(), 10)
	entries := make([]string, len(keys))
	for i, k := range keys {
		entries[i] = "v1," + base64.StdEncoding.EncodeToString(k(m.ID+"."+timestamp+".", m.Body))
	}
	return http.Header{
		idHeader:        {m.ID},
		timestampHeader: {timestamp},
		signatureHeader: {strings.Join(entries, " ")},
	}, nil
}
