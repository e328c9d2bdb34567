package inbox

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"slices"
	"unicode"

	"github.com/paidup-dev/paidup/internal/provider"
	"github.com/paidup-dev/paidup/webhook"
)

// PossibleSenders returns the connections whose kind of signature a request has, and in
// date. That is none for nearly every probe, whose body then need not be read.
func (in *Inbox) PossibleSenders(ctx context.Context, header http.Header) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.providers)), func(connection string) bool {
		_, err := in.Verify(ctx, connection, provider.Delivery{Header: header})
		return !errors.Is(err, webhook.ErrNoMatch)
	})
}

// LooksSigned reports whether a request has a connection's kind of signature. Its date
// does not count, since this host's clock may be what is wrong.
func (in *Inbox) LooksSigned(ctx context.Context, connection string, header http.Header) bool {
	_, err := in.Verify(ctx, connection, provider.Delivery{Header: header})
	return errors.Is(err, webhook.ErrNoMatch) || errors.Is(err, webhook.ErrTimestampTooOld) || errors.Is(err, webhook.ErrTimestampInFuture)
}

// KnowsShop reports whether a body holds what a probe would not know: the id of a product
// that the connection sells, or one of its checkouts' references. Nobody has vouched for
// the body, so it is only split into words, and never parsed.
func (in *Inbox) KnowsShop(ctx context.Context, connection string, body []byte) bool {
	products := in.Products[connection]
	// Where the key cannot be loaded, the products alone must do.
	references, _ := in.ledger.References(ctx)
	for word := range bytes.FieldsFuncSeq(body, between) {
		if products[string(word)] || references != nil && references.Made(string(word), connection) {
			return true
		}
	}
	return false
}

// NamesApp is KnowsShop for an app store, whose bodies are in base64 and name the app.
func (in *Inbox) NamesApp(connection string, body []byte) bool {
	app := in.Apps[connection]
	if app == "" {
		return false
	}
	for word := range bytes.FieldsFuncSeq(body, between) {
		// A word may be cut short, and what precedes the error will do.
		if text, _ := base64.RawURLEncoding.AppendDecode(nil, word); bytes.Contains(text, []byte(`"`+app+`"`)) {
			return true
		}
	}
	return false
}

func between(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
