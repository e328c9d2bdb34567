package appstore

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/paidup-dev/paidup/internal/provider"
)

// jws is a signed text in its three parts, each still in base64.
type jws struct{ header, payload, signature string }

var errNotJWS = errors.New("it is not a JWS in compact form")

// split does no more, so that a header which is known need not be parsed. With three
// certificates in each of a notification's three, a JOSE library spends most of a delivery there.
func split(compact string) (jws, error) {
	parts := strings.SplitN(compact, ".", 4)
	if len(parts) != 3 {
		return jws{}, errNotJWS
	}
	return jws{parts[0], parts[1], parts[2]}, nil
}

func decodePart(part string, into any) error {
	text, err := base64.RawURLEncoding.DecodeString(part)
	switch {
	case err != nil:
		return errNotJWS
	case provider.TooDeep(text):
		return provider.ErrTooDeep
	}
	return provider.Decode(text, into)
}

// decode reads a payload without checking its signature.
func decode(compact string, into any) error {
	signed, err := split(compact)
	if err != nil {
		return err
	}
	return decodePart(signed.payload, into)
}

var signedField = regexp.MustCompile(`("signed[A-Z][A-Za-z]*"\s*:\s*)"[\w-]*\.([\w-]+)\.[\w-]*"`)

// unwrap puts each JWS's payload in its place. With its signature gone, it is no proof of a purchase.
func unwrap(payload []byte) []byte {
	if !bytes.Contains(payload, []byte(`"signedPayload"`)) {
		return payload
	}
	// A notification holds its transaction, and that holds nothing signed.
	for range 2 {
		payload = signedField.ReplaceAllFunc(payload, func(field []byte) []byte {
			parts := signedField.FindSubmatch(field)
			text, err := base64.RawURLEncoding.AppendDecode(nil, parts[2])
			if err != nil || !json.Valid(text) {
				return field
			}
			return slices.Concat(parts[1], text)
		})
	}
	return payload
}
