package fakes

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"sync"

	"github.com/paidup-dev/paidup/internal/sandbox/appstorefake"
	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Layer is a JSON text in an event: the body, or one that an app store has signed or encoded within it.
type Layer struct {
	Text []byte
	// Wrap returns the body that holds another text in this one's place, signed again if it was signed.
	Wrap func(text []byte) []byte
}

// wrapped matches a JWS, with its payload as the first group, or else a JSON object in base64.
var wrapped = regexp.MustCompile(`eyJ[\w-]+\.([\w-]+)\.[\w-]+|eyJ[A-Za-z0-9+/]+=*`)

// Layers returns those of a body, each before the ones within it.
func Layers(body []byte) []Layer {
	return Layer{body, func(text []byte) []byte { return text }}.opened()
}

// With returns the body with some of this layer's fields changed.
func (l Layer) With(changes books.Fields) []byte {
	return l.Wrap(books.Event{Body: l.Text}.With(changes).Body)
}

func (l Layer) opened() []Layer {
	all := []Layer{l}
	for _, match := range wrapped.FindAllSubmatch(l.Text, -1) {
		decoding, encoded, encode := base64.StdEncoding, match[0], base64.StdEncoding.EncodeToString
		if match[1] != nil {
			decoding, encoded = base64.RawURLEncoding, match[1]
			encode = func(text []byte) string { return signer().Sign(json.RawMessage(text)) }
		}
		if text, err := decoding.AppendDecode(nil, encoded); err == nil && json.Valid(text) {
			all = append(all, Layer{text, func(text []byte) []byte {
				return l.Wrap(bytes.Replace(l.Text, match[0], []byte(encode(text)), 1))
			}}.opened()...)
		}
	}
	return all
}

var signer = sync.OnceValue(func() appstorefake.Signer { return appstorefake.NewSigner() })
