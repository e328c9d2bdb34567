package simulation

import (
	"fmt"
	"net/http"
	"slices"
)

// heldFeatures are the limits that get holders. Without a purchase, one is 3 and the other 0.
var heldFeatures = []string{"projects", "seats"}

type limitOf struct{ subject, feature string }

func (l limitOf) path() string { return "/v1/subjects/" + l.subject + "/holders/" + l.feature }

type listedHolder struct {
	ID     string `json:"id"`
	Label  string `json:"label"`
	Active bool   `json:"active"`
}

type holder struct {
	listedHolder
	// For a device, age orders it among all subjects', and purchase is that of the key that last activated it.
	age      int
	purchase string
}

// listed returns holders as Paidup should show them under a limit.
func listed(held []holder, limit int) (all []listedHolder) {
	for i, h := range held {
		all = append(all, listedHolder{h.ID, h.Label, i < limit})
	}
	return all
}

func placeOf(held []holder, id string) int {
	return slices.IndexFunc(held, func(h holder) bool { return h.ID == id })
}

func without(held []holder, id string) []holder {
	return slices.DeleteFunc(held, func(h holder) bool { return h.ID == id })
}

// limits returns every value that Paidup may take a limit to have.
func (r *run) limits(l limitOf) (all []int) {
	for _, a := range r.allowed(l.subject) {
		all = append(all, map[string]int{"projects": a.Projects, "seats": a.Seats}[l.feature])
	}
	return all
}

func (r *run) someHolder() string { return fmt.Sprint("user-", r.random.IntN(12)) }

// takeSeats asks for a few holders, some of whom may be there already.
func (r *run) takeSeats(subject string) bool {
	l := limitOf{subject, pick(r, heldFeatures...)}
	limits := r.limits(l)
	for range pick(r, 1, 3, 5) {
		if r.takeSeat(l, limits) == http.StatusConflict {
			break
		}
	}
	r.checkHolders(l)
	return true
}

func (r *run) takeSeat(l limitOf, limits []int) (status int) {
	held, id, label := r.usage.holders[l], r.someHolder(), pick(r, "Ann", "Bo")
	place := placeOf(held, id)
	var got listedHolder
	status = r.answerAtLast(request{method: http.MethodPut, path: l.path() + "/" + id, body: fmt.Sprintf(`{"label":%q}`, label)},
		&got, "holders asked for again after a 503", "holders", "holder_counts")
	right := func(limit int) bool {
		switch {
		case place >= 0:
			return status == http.StatusOK && got == listedHolder{id, label, place < limit}
		case len(held) < limit:
			return status == http.StatusCreated && got == listedHolder{id, label, true}
		}
		return status == http.StatusConflict
	}
	switch {
	case !slices.ContainsFunc(limits, right):
		r.failf(Seated, "%v has the holders %v and a limit in %v, and %s gets %d %v", l, held, limits, id, status, got)
	case status == http.StatusCreated:
		r.Counts["holders let in"]++
		r.usage.holders[l] = append(held, holder{listedHolder: got})
	case status == http.StatusOK:
		r.Counts["holders repeated"]++
		held[place].Label = label
	default:
		r.Counts["holders refused"]++
	}
	return status
}

// freeSeat mostly frees a holder who is there, and mostly where the limit has fallen.
func (r *run) freeSeat(subject string) bool {
	l := limitOf{subject, pick(r, heldFeatures...)}
	held := r.usage.holders[l]
	if len(held) == 0 || len(held) <= slices.Min(r.limits(l)) && r.chance(0.9) {
		return false
	}
	r.checkHolders(l)
	id := pick(r, held[0].ID, pick(r, held...).ID, r.someHolder())
	status := r.answer(request{method: http.MethodDelete, path: l.path() + "/" + id}, nil)
	if status != http.StatusNoContent {
		r.failf(Seated, "%v: freeing %s gets %d", l, id, status)
	}
	r.usage.holders[l] = without(held, id)
	r.checkHolders(l)
	return true
}

// checkHolders requires the list to hold everyone who was let in and not freed, and the oldest to be active.
func (r *run) checkHolders(l limitOf) {
	var got struct {
		Limit     int
		Unlimited bool
		Used      int
		Items     []listedHolder
	}
	if !r.call(http.MethodGet, l.path(), &got) {
		return
	}
	if got.Unlimited {
		got.Limit = unlimited
	}
	held, limits := r.usage.holders[l], r.limits(l)
	for i, h := range held {
		held[i].Active = i < got.Limit
		r.countIf(!held[i].Active, "inactive holders")
		r.countIf(held[i].Active && !h.Active, "holders active again")
	}
	r.Counts["lists of holders checked"]++
	if !slices.Contains(limits, got.Limit) || got.Used != len(held) || !slices.Equal(got.Items, listed(held, got.Limit)) {
		r.failf(Seated, "%v lists %+v, and should list %v with a limit in %v", l, got, held, limits)
	}
}
