package appstorefake

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"math/big"
	"slices"
	"sync"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Signer signs as Apple does. A test may change any part of it.
type Signer struct {
	// Algorithm is what the header claims. The signature is always ES256.
	Algorithm string
	// Chain is the leaf, the intermediate and the root.
	Chain []*x509.Certificate
	Key   *ecdsa.PrivateKey
	// ASN1 leaves the signature in the form of X.509, which is wrong for a JWS.
	ASN1 bool
	// header spares the usual signer the encoding of its chain.
	header string
}

var usual = sync.OnceValue(func() Signer {
	s := NewSigner()
	s.header = s.encodeHeader()
	return s
})

// NewSigner returns the fake's own signer, or one whose certificates were changed before they were issued.
func NewSigner(changes ...func(*Templates)) Signer {
	t := templates()
	for _, change := range changes {
		change(&t)
	}
	root := issue(&t.Root, &t.Root)
	intermediate := issue(&t.Intermediate, root)
	return Signer{Algorithm: "ES256", Chain: []*x509.Certificate{issue(&t.Leaf, intermediate), intermediate, root}, Key: keyOf(t.Leaf.Subject.CommonName)}
}

var encode = base64.RawURLEncoding.EncodeToString

func (s Signer) encodeHeader() string {
	header := struct {
		Algorithm string   `json:"alg"`
		Chain     [][]byte `json:"x5c,omitempty"`
	}{Algorithm: s.Algorithm}
	for _, c := range s.Chain {
		header.Chain = append(header.Chain, c.Raw)
	}
	return encode(books.JSON(header))
}

// Sign returns any payload as a compact JWS. The same payload always gives the same bytes.
func (s Signer) Sign(payload any) string {
	if s.header == "" {
		s.header = s.encodeHeader()
	}
	signed := s.header + "." + encode(books.JSON(payload))
	digest := sha256.Sum256([]byte(signed))
	signature := books.Must(s.Key.Sign(nil, digest[:], crypto.SHA256))
	if !s.ASN1 {
		var parts struct{ R, S *big.Int }
		books.Must(asn1.Unmarshal(signature, &parts))
		signature = slices.Concat(parts.R.FillBytes(make([]byte, 32)), parts.S.FillBytes(make([]byte, 32)))
	}
	return signed + "." + encode(signature)
}

// Payload returns a notification's signedPayload. It signs the transaction and the renewal info too,
// unless Data has them signed already.
func (s Signer) Payload(n Notification) string {
	if n.Transaction != nil && n.Data.SignedTransaction == "" {
		n.Data.SignedTransaction = s.Sign(n.Transaction)
	}
	if n.Renewal != nil && n.Data.SignedRenewal == "" {
		n.Data.SignedRenewal = s.Sign(n.Renewal)
	}
	return s.Sign(n)
}

// Event returns a notification as it is delivered.
func (s Signer) Event(n Notification) books.Event {
	return books.Event{ID: n.UUID, Type: n.Type, Body: Body(s.Payload(n))}
}

// Body returns the delivery of a signedPayload.
func Body(signedPayload string) []byte { return []byte(`{"signedPayload":"` + signedPayload + `"}`) }
