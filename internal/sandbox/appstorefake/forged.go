package appstorefake

import (
	"crypto/x509"
	"time"
)

// Forgeries returns, by what is wrong with each, signers whose payloads nobody may believe
// who trusts Root. Their certificates' dates are judged at a payload's signedDate.
func Forgeries(signedDate time.Time) map[string]Signer {
	changed := func(change func(*Signer)) Signer {
		s := NewSigner()
		change(&s)
		return s
	}
	stranger := NewSigner(func(t *Templates) {
		t.Root.Subject.CommonName, t.Intermediate.Subject.CommonName = "a stranger's root", "a stranger's intermediate"
	})
	return map[string]Signer{
		"another root":                stranger,
		"another root, claiming ours": changed(func(s *Signer) { s.Chain = []*x509.Certificate{stranger.Chain[0], stranger.Chain[1], Root()} }),
		"leaf of another issuer":      changed(func(s *Signer) { s.Chain[0] = stranger.Chain[0] }),
		"leaf without marker":         NewSigner(func(t *Templates) { t.Leaf.ExtraExtensions = nil }),
		"intermediate without marker": NewSigner(func(t *Templates) { t.Intermediate.ExtraExtensions = nil }),
		"intermediate that is no CA":  NewSigner(func(t *Templates) { t.Intermediate.IsCA = false }),
		"expired leaf":                NewSigner(func(t *Templates) { t.Leaf.NotAfter = signedDate.Add(-time.Hour) }),
		"leaf not valid yet":          NewSigner(func(t *Templates) { t.Leaf.NotBefore = signedDate.Add(time.Hour) }),
		"expired intermediate":        NewSigner(func(t *Templates) { t.Intermediate.NotAfter = signedDate.Add(-time.Hour) }),
		"no chain":                    changed(func(s *Signer) { s.Chain = nil }),
		"two certificates":            changed(func(s *Signer) { s.Chain = s.Chain[:2] }),
		"four certificates":           changed(func(s *Signer) { s.Chain = append(s.Chain, Root()) }),
		"algorithm none":              changed(func(s *Signer) { s.Algorithm = "none" }),
		"algorithm HS256":             changed(func(s *Signer) { s.Algorithm = "HS256" }),
		"another key":                 changed(func(s *Signer) { s.Key = keyOf("a stranger") }),
		"signature in ASN.1":          changed(func(s *Signer) { s.ASN1 = true }),
	}
}
