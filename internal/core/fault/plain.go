package fault

import "strings"

var goWords = strings.NewReplacer(
	"context deadline exceeded (Client.Timeout exceeded while awaiting headers)", "no answer came in time",
	"context deadline exceeded", "no answer came in time",
	"context canceled", "the work was interrupted",
)

// Plain puts a stored error into an operator's words, where it holds Go's.
func Plain(text string) string { return goWords.Replace(text) }
