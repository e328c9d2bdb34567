package ledger

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/store"
)

// referencePrefix tells a sealed reference from the random ones of the first release,
// which only their checkout's row explains.
const referencePrefix = "pu1_"

// References makes and opens the references that checkouts carry. One is its subject,
// encrypted: it names nobody, nobody else can make one, and it proves its subject even
// to a database that was restored from before the checkout.
type References struct {
	cipher cipher.AEAD
	secret []byte
}

// References returns those of the ledger's database.
func (l *Ledger) References(ctx context.Context) (*References, error) {
	return l.loadReferences(ctx, l.db.Queries)
}

func (l *Ledger) loadReferences(ctx context.Context, q store.Queries) (*References, error) {
	if r := l.references.Load(); r != nil {
		return r, nil
	}
	secret, err := q.ReferenceSecret(ctx)
	if err != nil {
		return nil, fmt.Errorf("load the key for checkouts: %w", err)
	}
	key := sha256.Sum256([]byte(secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	l.references.Store(&References{aead, []byte(secret)})
	return l.references.Load(), nil
}

// Seal returns a reference that holds on one connection and, unless checkoutID is
// empty, for that checkout alone.
func (r *References) Seal(subject, connection, checkoutID string) string {
	return referencePrefix + base64.RawURLEncoding.EncodeToString(r.cipher.Seal(nil, nil, []byte(subject), binding(connection, checkoutID)))
}

// Made reports whether text is a reference that holds for any checkout of a connection.
func (r *References) Made(text, connection string) bool {
	return strings.HasPrefix(text, referencePrefix) && r.open(text, connection, "") != ""
}

// open returns the subject of a reference, or "" where it does not hold.
func (r *References) open(reference, connection, checkoutID string) string {
	sealed, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(reference, referencePrefix))
	if err != nil {
		return ""
	}
	for _, id := range []string{"", checkoutID} {
		if subject, err := r.cipher.Open(nil, nil, sealed, binding(connection, id)); err == nil {
			return string(subject)
		}
	}
	return ""
}

func binding(connection, checkoutID string) []byte { return []byte(connection + "\x00" + checkoutID) }

// mintedFor returns whom Paidup made an object's checkout for, or "".
func (w *write) mintedFor(ctx context.Context, f billing.Facts) (string, error) {
	if strings.HasPrefix(f.Reference, referencePrefix) {
		references, err := w.ledger.loadReferences(ctx, w.tx.Queries)
		if err != nil {
			return "", err
		}
		if subject := references.open(f.Reference, w.connection, f.CheckoutID); subject != "" {
			return subject, nil
		}
	}
	return w.tx.CheckoutSubject(ctx, w.connection, f.CheckoutID, f.Reference)
}
