package explain

import (
	"context"
	"fmt"

	"github.com/paidup-dev/paidup/internal/core/billing"
	"github.com/paidup-dev/paidup/internal/core/ids"
	"github.com/paidup-dev/paidup/internal/store"
	"github.com/paidup-dev/paidup/internal/usage"
)

// byKey reports whether a text is a licence key, however it was typed. The search then ends,
// so that no message repeats the text. A subject's own id comes first.
func (s *search) byKey(ctx context.Context, text string) bool {
	k := take(s, func() (store.LicenseKey, error) { return s.LicenseKeyByHash(ctx, usage.Key(text).Hash()) })
	if k.ID == 0 || billing.CheckSubject(text) == nil && take(s, func() (bool, error) { return s.Knows(ctx, text) }) {
		return false
	}
	s.likeKey = true
	s.licenseKey(ctx, k, "It is licence key %s.")
	return true
}

// licenseKey takes a format that names the key's id.
func (s *search) licenseKey(ctx context.Context, k store.LicenseKey, format string) {
	if k.ID == 0 {
		return
	}
	s.key = k
	id := ids.LicenseKey.Format(k.ID)
	if k.Subject == "" {
		s.object(ctx, take(s, func() (store.Object, error) { return s.ObjectByID(ctx, k.ObjectID) }), fmt.Sprintf(format, id))
	}
	s.add(Match{Subject: k.Subject, LicenseKey: id, Why: fmt.Sprintf(format, id)})
}
