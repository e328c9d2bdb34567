package scenario

import (
	"strings"
	"testing"

	"github.com/paidup-dev/paidup/internal/test/apptest"
	"github.com/paidup-dev/paidup/internal/usage"
)

func TestErasureRemovesLabelsAndKeepsSeats(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		const projects = "/v1/subjects/org/holders/projects"
		label := func(path, text string) string {
			return apptest.Call[usage.Holder](w, "PUT", path, `{"label":"`+text+`"}`).Label
		}
		// A label that was replaced, or whose holder has gone, can still be in a freed page.
		label(projects+"/gone", secretName)
		w.Admin("DELETE", projects+"/gone", "")
		label(projects+"/b", secretName)
		label(projects+"/b", secretEmail)
		label(projects+"/a", secretName)
		label("/v1/subjects/other/holders/projects/a", "A Neighbour")
		wantRemembered(w, true)

		want(t, "labels erased", erase(w, "org").Labels, 2)
		wantRemembered(w, false)
		want(t, "a later label", label(projects+"/a", secretName), "")
		want(t, "a newcomer's label", label(projects+"/c", secretEmail), "")
		wantRemembered(w, false)

		var active []string
		for _, h := range apptest.Get[usage.Holders](w, projects).Items {
			if h.Active {
				active = append(active, h.ID+h.Label)
			}
		}
		want(t, "the holders", strings.Join(active, " "), "b a c")
		want(t, "one too many", w.Admin("PUT", projects+"/d", `{}`).Field("code"), "limit_reached")
		want(t, "another subject's label", apptest.Get[usage.Holder](w, "/v1/subjects/other/holders/projects/a").Label, "A Neighbour")
		want(t, "labels erased again", erase(w, "org").Labels, 0)
	})
}
