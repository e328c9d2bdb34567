package simulation

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

const activate, validate, deactivate = "activate", "validate", "deactivate"

// The codes of a verdict.
const (
	valid, deactivated, unknownKey, revokedKey = "valid", "deactivated", "unknown_key", "revoked_key"
	notEntitled, notActivated, limitReached    = "not_entitled", "not_activated", "limit_reached"
)

// A call is a program's.
type call struct {
	action  string
	Key     string `json:"key"`
	Device  string `json:"device"`
	Label   string `json:"label,omitempty"`
	Replace string `json:"replace,omitempty"`
}

type keyVerdict struct {
	Valid        bool
	Code, Token  string
	Entitlements *entitlements
	Devices      []listedHolder
}

// calls mostly names a device that is there, except to activate one.
func calls(name string, weight int, action string, replaces bool) move {
	return usedWithKey(name, weight, func(r *run, k *licenseKey) bool {
		c, known := call{action: action, Device: r.someHolder()}, r.someHolder()
		if held := r.usage.holders[k.devices()]; len(held) > 0 && r.chance(0.85) {
			known = pick(r, held...).ID
		}
		if action == activate {
			c.Label = pick(r, "Desk", "Laptop")
		} else {
			c.Device = known
		}
		if replaces {
			c.Replace = known
		}
		return r.program(k, c)
	})
}

// program makes a call, and requires its answer to be right by one set of purchases that Paidup may believe in.
func (r *run) program(k *licenseKey, c call) bool {
	c.Key = k.Key
	if r.Counts["verdicts checked"]%2 == 0 {
		c.Key = strings.ToLower(strings.ReplaceAll(k.Key, "-", " "))
	}
	body, err := json.Marshal(c)
	r.must(err)
	r.tracef("a program has the key %q of %q", k.ID, k.subject)
	var got keyVerdict
	status := r.answerAtLast(request{method: http.MethodPost, path: "/licenses/" + c.action, body: string(body)},
		&got, "devices asked for again after a 503", "holders", "holder_counts")
	r.Counts["verdicts checked"]++
	r.Counts["verdicts of "+got.Code]++

	before := r.usage.holders[k.devices()]
	var codes []string
	var fitting [][]holding
	for _, held := range r.mayHold(k.subject) {
		limit := r.accessBy(k.subject, held).Seats
		code, after := r.judge(k, c, held, limit, slices.Clone(before))
		codes = append(codes, code)
		if code == got.Code && (code != limitReached || slices.Equal(got.Devices, listed(before, limit))) {
			r.countIf(code == notEntitled && limit > 0, "refunded keys of a subject with other purchases")
			fitting = append(fitting, held)
			// Limits that give one verdict can still differ on who was active, and so on the order after a replacement.
			if len(fitting) == 1 || c.Replace != "" && r.lists(k.devices(), after) {
				r.usage.holders[k.devices()] = after
			}
		}
	}
	switch ok := got.Code == valid; {
	case status != http.StatusOK || len(fitting) == 0 || got.Valid != ok || (got.Token != "") != ok || (got.Entitlements != nil) != ok:
		r.failf(Keyed, "%s of %s with the key %q gets %d %s, and should get one of %v; %s has %v", c.action, c.Device, k.ID, status, got.Code, distinct(codes), k.subject, before)
	case ok:
		r.countIf(r.Counts["restarts"] > k.restarts, "keys that work after a restart")
		r.checkToken(k.subject, c.Device, got, fitting)
	}
	if c.Replace != "" || got.Code == deactivated {
		r.checkHolders(k.devices())
	}
	return true
}

// judge is docs/reference/licenses.md: the verdict on a call, and the subject's devices after it.
func (r *run) judge(k *licenseKey, c call, held []holding, limit int, devices []holder) (code string, after []holder) {
	place := placeOf(devices, c.Device)
	switch {
	case k.ID == "":
		return unknownKey, devices
	case k.revoked:
		return revokedKey, devices
	case k.purchase != "" && slices.ContainsFunc(held, func(h holding) bool { return h.name == k.purchase && !h.gives }):
		return notEntitled, devices
	case c.action == deactivate:
		return deactivated, without(devices, c.Device)
	case limit == 0:
		return notEntitled, devices
	case c.action == activate:
		return r.admit(k, c, limit, devices)
	case place < 0:
		return notActivated, devices
	case place >= limit:
		return limitReached, devices
	}
	return valid, devices
}

// admit gives a device its own place, or else that of the one it replaces, or else a free one.
func (r *run) admit(k *licenseKey, c call, limit int, devices []holder) (code string, after []holder) {
	place, replaced := placeOf(devices, c.Device), placeOf(devices, c.Replace)
	device := holder{listedHolder{c.Device, c.Label, true}, r.Counts["verdicts checked"], k.purchase}
	switch {
	case place >= 0 && place < limit:
		device.age = devices[place].age
		devices[place] = device
		if replaced != place {
			devices = without(devices, c.Replace)
		}
	case replaced >= 0 && replaced < limit:
		r.countIf(len(devices) >= limit, "devices replaced at the limit")
		device.age = devices[replaced].age
		devices = without(devices, c.Device)
		devices[replaced] = device
	case len(devices) < limit:
		devices = append(devices, device)
	default:
		return limitReached, devices
	}
	return valid, devices
}

// lists reports whether Paidup has these devices, in this order.
func (r *run) lists(l limitOf, devices []holder) bool {
	var got page[listedHolder]
	return r.call(http.MethodGet, l.path(), &got) && slices.EqualFunc(got.Items, devices, func(a listedHolder, b holder) bool { return a.ID == b.ID })
}
