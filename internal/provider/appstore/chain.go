package appstore

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"math/big"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/provider"
)

// Apple's root signs for many purposes. These mark the certificates that sign for the App Store.
var (
	leafMarker         = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, 11, 1}
	intermediateMarker = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, 2, 1}
)

// maxChains is far more than Apple has signed with. Only a header that Apple has signed is kept.
const maxChains = 64

// chains checks signatures, and remembers the chains that have passed. It asks nobody whether a
// certificate was revoked, which would put Apple's availability inside a delivery; a read follows instead.
type chains struct {
	roots *x509.CertPool
	line  line

	mu    sync.RWMutex
	known map[string]chain
}

// chain is a verified one's key, and the time in which all its certificates are valid.
type chain struct {
	key         *ecdsa.PublicKey
	from, until time.Time
}

func newChains(roots *x509.CertPool) *chains {
	return &chains{roots: roots, line: newLine(), known: map[string]chain{}}
}

func (c *chains) find(header string) (found chain, known bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	found, known = c.known[header]
	return found, known
}

func unverified(step, cause string) error { return &provider.Unverified{Step: step, Cause: cause} }

var errValidity = unverified("validity", "a certificate was not valid at the payload's signedDate")

// verify judges certificates as of the signing, since an app may hold a transaction for years.
func (c *chains) verify(signed jws, at time.Time) (err error) {
	found, known := c.find(signed.header)
	if !known {
		if found, err = c.verifyHeader(signed.header, at); err != nil {
			return err
		}
	}
	if at.Before(found.from) || at.After(found.until) {
		return errValidity
	}
	const half = 32
	signature, err := base64.RawURLEncoding.DecodeString(signed.signature)
	digest := sha256.Sum256([]byte(signed.header + "." + signed.payload))
	if err != nil || len(signature) != 2*half ||
		!ecdsa.Verify(found.key, digest[:], new(big.Int).SetBytes(signature[:half]), new(big.Int).SetBytes(signature[half:])) {
		return unverified("signature", "the signature is not that of the first certificate")
	}
	if !known {
		c.remember(signed.header, found)
	}
	return nil
}

func (c *chains) remember(header string, found chain) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.known) >= maxChains {
		clear(c.known)
	}
	c.known[strings.Clone(header)] = found
}

func (c *chains) verifyHeader(encoded string, at time.Time) (chain, error) {
	var header struct {
		Algorithm    string   `json:"alg"`
		Certificates [][]byte `json:"x5c"`
	}
	switch err := decodePart(encoded, &header); {
	case err != nil:
		return chain{}, unverified("malformed", "the JWS's header cannot be read")
	case header.Algorithm != "ES256":
		return chain{}, unverified("algorithm", "the algorithm is not ES256")
	case len(header.Certificates) != 3:
		return chain{}, unverified("chain", "x5c does not hold three certificates")
	}
	// The third is the sender's word for the root, and counts for nothing.
	leaf, errLeaf := x509.ParseCertificate(header.Certificates[0])
	intermediate, err := x509.ParseCertificate(header.Certificates[1])
	if errLeaf != nil || err != nil {
		return chain{}, unverified("chain", "a certificate cannot be read")
	}
	key, _ := leaf.PublicKey.(*ecdsa.PublicKey)
	// A sender who could choose the intermediate's key could choose one that is slow to check.
	if _, elliptical := intermediate.PublicKey.(*ecdsa.PublicKey); key == nil || key.Curve != elliptic.P256() || !elliptical {
		return chain{}, unverified("algorithm", "a certificate's key is not of the kind that Apple uses")
	}
	between := x509.NewCertPool()
	between.AddCert(intermediate)
	paths, err := leaf.Verify(x509.VerifyOptions{Roots: c.roots, Intermediates: between, CurrentTime: at, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}})
	i := slices.IndexFunc(paths, func(path []*x509.Certificate) bool { return len(path) == 3 })
	switch invalid, _ := errors.AsType[x509.CertificateInvalidError](err); {
	case invalid.Reason == x509.Expired:
		return chain{}, errValidity
	case i < 0:
		return chain{}, unverified("chain", "the certificates do not lead to the trusted root")
	case !marked(leaf, leafMarker) || !marked(intermediate, intermediateMarker):
		return chain{}, unverified("marker", "a certificate lacks the App Store's marker")
	}
	return chain{
		key:   key,
		from:  slices.MaxFunc(paths[i], func(a, b *x509.Certificate) int { return a.NotBefore.Compare(b.NotBefore) }).NotBefore,
		until: slices.MinFunc(paths[i], func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter,
	}, nil
}

func marked(c *x509.Certificate, marker asn1.ObjectIdentifier) bool {
	return slices.ContainsFunc(c.Extensions, func(e pkix.Extension) bool { return e.Id.Equal(marker) })
}
