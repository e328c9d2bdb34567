package books

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Fields overrides parts of a JSON body, by dotted paths, with values of any shape.
// A number in a path is a place in a list.
type Fields map[string]any

// With returns an event that the fake would not send.
func (e Event) With(changes Fields) Event {
	var body any
	if err := json.Unmarshal(e.Body, &body); err != nil {
		panic(err)
	}
	for path, value := range changes {
		body = set(body, strings.Split(path, "."), value)
	}
	e.Body = JSON(body)
	return e
}

func set(in any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := in.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		list[i] = set(list[i], path[1:], value)
		return list
	}
	object := in.(map[string]any)
	object[path[0]] = set(object[path[0]], path[1:], value)
	return object
}

// Named returns the first event of a type, which must be there.
func Named(events []Event, eventType string) Event {
	return events[slices.IndexFunc(events, func(e Event) bool { return e.Type == eventType })]
}
