package provider

import (
	"encoding/json"
	"slices"
)

// maxStripDepth is deeper than any field that a translator reads.
const maxStripDepth = 9

// KeepOnly returns a JSON payload with only the named fields, at any depth, or
// nil where it is not JSON. A list of what to keep is safe from the personal
// fields that a provider adds later; a list of what to drop would not be.
func KeepOnly(payload []byte, fields ...string) []byte {
	if !json.Valid(payload) {
		return nil
	}
	return keepOnly(payload, fields, maxStripDepth)
}

func keepOnly(value json.RawMessage, fields []string, depth int) json.RawMessage {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	var kept any
	switch {
	case depth == 0:
	case json.Unmarshal(value, &object) == nil:
		for name, field := range object {
			if slices.Contains(fields, name) {
				object[name] = keepOnly(field, fields, depth-1)
			} else {
				delete(object, name)
			}
		}
		kept = object
	case json.Unmarshal(value, &list) == nil:
		for i, item := range list {
			list[i] = keepOnly(item, fields, depth-1)
		}
		kept = list
	default:
		return value
	}
	// All that is kept came from valid JSON.
	text, _ := json.Marshal(kept)
	return text
}
