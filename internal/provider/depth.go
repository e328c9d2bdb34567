package provider

import (
	"bytes"
	"fmt"
)

// MaxDepth is how deep JSON may nest. Providers' own objects reach about ten.
const MaxDepth = 64

// ErrTooDeep is the error of JSON past MaxDepth.
var ErrTooDeep = fmt.Errorf("it is nested more than %d levels deep", MaxDepth)

// TooDeep reports whether a text nests past MaxDepth. It need not be valid JSON.
func TooDeep(text []byte) bool {
	// Counting is many times faster than scanning, and settles nearly every text.
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return false
	}
	depth, _ := Measure(text)
	return depth > MaxDepth
}

// Measure returns how deep JSON nests and how many commas part its values, which
// together bound what decoding it allocates.
func Measure(text []byte) (depth, commas int) {
	level := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			level++
			depth = max(depth, level)
		case '}', ']':
			level--
		case ',':
			commas++
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return depth, commas
}
