package appstorefake

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"sync"
	"time"

	"github.com/paidup-dev/paidup/internal/sandbox/books"
)

// Apple's chain is told from any other under its root by these extensions.
var (
	leafMarker         = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, 11, 1}
	intermediateMarker = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, 2, 1}
)

// keyOf returns the same key for a name in every process. So none of them is a secret.
func keyOf(name string) *ecdsa.PrivateKey {
	raw := sha256.Sum256([]byte("Paidup's fake App Store: " + name))
	return books.Must(ecdsa.ParseRawPrivateKey(elliptic.P256(), raw[:]))
}

var apiKey = sync.OnceValue(func() *ecdsa.PrivateKey { return keyOf("In-App Purchase key") })

func privateKeyPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: books.Must(x509.MarshalPKCS8PrivateKey(apiKey()))}))
}

// Root returns the certificate that stands for Apple's root.
func Root() *x509.Certificate { return usual().Chain[2] }

// RootPEM is Root as a file holds it.
func RootPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: Root().Raw}))
}

// Templates are a chain's certificates before they are signed. A common name decides the key.
type Templates struct{ Leaf, Intermediate, Root x509.Certificate }

func templates() Templates {
	certificate := func(serial int64, name string, marker asn1.ObjectIdentifier) x509.Certificate {
		c := x509.Certificate{
			SerialNumber: big.NewInt(serial), Subject: pkix.Name{CommonName: "Paidup fake App Store " + name},
			NotBefore: time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
			BasicConstraintsValid: true, IsCA: true, MaxPathLen: -1, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		}
		if marker != nil {
			c.ExtraExtensions = []pkix.Extension{{Id: marker, Value: asn1.NullBytes}}
		}
		return c
	}
	t := Templates{certificate(3, "leaf", leafMarker), certificate(2, "intermediate", intermediateMarker), certificate(1, "root", nil)}
	t.Leaf.IsCA, t.Leaf.KeyUsage = false, x509.KeyUsageDigitalSignature
	return t
}

// issue signs a certificate. With no source of randomness, the signature is always the same.
func issue(subject, issuer *x509.Certificate) *x509.Certificate {
	public, signer := keyOf(subject.Subject.CommonName).Public(), keyOf(issuer.Subject.CommonName)
	return books.Must(x509.ParseCertificate(books.Must(x509.CreateCertificate(nil, subject, issuer, public, signer))))
}
