package billing

import (
	"slices"
	"time"
)

// MaxSkew is how far ahead of Paidup's clock a provider's version may be. One beyond
// that would outrank every true copy until its day came.
const MaxSkew = time.Hour

// undated is the version of a copy whose own cannot be believed. It is below every
// true one, and unlike zero it does not mean "none".
var undated = time.Unix(1, 0).UTC()

// A redating replaces the versions that were too far ahead when they arrived.
type redating struct {
	arrived, instead time.Time
	// claimed is the latest that it has replaced.
	claimed time.Time
}

func (r *redating) apply(versions ...*time.Time) {
	for _, v := range versions {
		if v.Sub(r.arrived) > MaxSkew {
			r.claimed, *v = later(r.claimed, *v), r.instead
		}
	}
}

func (f *Facts) versions() []*time.Time {
	return []*time.Time{&f.Metadata.Version, &f.FirstPaid, &f.LastPaid, &f.PaymentsChecked, &f.StoreToken.PaidAt}
}

// Redate gives each version that is too far ahead the time at which its event was sent.
// Where that is zero or too far ahead as well, the copy ranks below all others. The
// moment of arrival never becomes a version, so that order still decides nothing.
func (s Observation) Redate(arrived, sent time.Time) Observation {
	r := redating{arrived: arrived, instead: undated}
	if sent.After(undated) && sent.Sub(arrived) <= MaxSkew {
		r.instead = sent
	}
	r.apply(&s.Customer.Version, &s.Customer.ExternalID.Version)
	s.Copies = slices.Clone(s.Copies)
	for i := range s.Copies {
		r.apply(&s.Copies[i].Version)
		r.apply(s.Copies[i].Facts.versions()...)
	}
	s.Misdated = r.claimed
	return s
}

// Frozen reports whether an object holds a version that Redate would have replaced.
func (o *Object) Frozen(now time.Time) bool {
	return later(later(o.Version, o.Unknown.Version), o.Facts.Metadata.Version).Sub(now) > MaxSkew
}
