package main

import (
	"slices"
	"sync"
)

// seats is the cap on a licence's devices, as a push gives it.
type seats struct {
	Limit     int  `json:"limit"`
	Unlimited bool `json:"unlimited"`
}

type licence struct {
	version int64
	seats   seats
	// devices are in the order of their first activation.
	devices []string
}

// licences are kept in memory to keep the example short. A real server commits
// them to its database before it answers a push, since Paidup then stops trying.
type licences struct {
	mu    sync.Mutex
	byKey map[string]*licence
}

// update keeps the highest version. A push can come twice or late, and each holds
// the whole state, so this one comparison is all the ordering that is needed.
func (all *licences) update(key string, version int64, s seats) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[key] == nil {
		all.byKey[key] = &licence{}
	}
	if l := all.byKey[key]; version > l.version {
		l.version, l.seats = version, s
	}
}

// activate reports whether a device may run, and gives it a seat if one is free.
// When seats are taken away, the earliest devices keep those that are left.
func (all *licences) activate(key, device string) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	l := all.byKey[key]
	if l == nil {
		return false
	}
	place := slices.Index(l.devices, device)
	if place < 0 {
		place = len(l.devices)
	}
	if !l.seats.Unlimited && place >= l.seats.Limit {
		return false
	}
	if place == len(l.devices) {
		l.devices = append(l.devices, device)
	}
	return true
}

func (all *licences) release(key, device string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if l := all.byKey[key]; l != nil {
		l.devices = slices.DeleteFunc(l.devices, func(d string) bool { return d == device })
	}
}
