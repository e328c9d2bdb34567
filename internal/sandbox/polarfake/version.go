package polarfake

import "slices"

// currentVersion is what a call without Polar-Version is answered in, and a new
// endpoint's version, until [Fake.ServeVersions].
const currentVersion = "2027-01"

// ServeVersions makes these the only API versions, and the last the current one, as
// Polar's release does each quarter. Endpoints keep theirs.
func (f *Fake) ServeVersions(versions ...string) {
	f.locked(func() { f.versions = slices.Clone(versions) })
}

func (f *Fake) current() string { return f.versions[len(f.versions)-1] }

// renderIn has bodies take the shapes of a version, until undo is called.
func (f *Fake) renderIn(version string) (undo func()) {
	was := f.oldShapes
	f.oldShapes = hasOldShapes(version)
	return func() { f.oldShapes = was }
}

// hasOldShapes is true of the versions that have "seat_tiers" and a checkout's
// "product_price_id", and no "event_id". All later ones look alike here.
func hasOldShapes(version string) bool { return version < "2027-01" }
