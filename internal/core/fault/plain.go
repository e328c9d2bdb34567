package fault

import (
	"regexp"
	"strings"
)

var goWords = strings.NewReplacer(
	"context deadline exceeded (Client.Timeout exceeded while awaiting headers)", "no answer came in time",
	"context deadline exceeded", "no answer came in time",
	"context canceled", "the work was interrupted",
)

// The reason is kept, since it may name a full disk. The log and an event's JSON have the codes.
var (
	postgresWords = regexp.MustCompile(`(?:ERROR|FATAL|PANIC): (.*?) \(SQLSTATE \w{5}\)`)
	sqliteWords   = regexp.MustCompile(`((?:constraint failed|SQL logic error|database|disk I/O|attempt to write|unable to open|out of memory|string or blob)[^()]*) \(\d+\)(?: \(SQLITE_\w+\))?`)
)

// Plain puts a stored error into an operator's words, where it holds Go's or a database's.
func Plain(text string) string {
	for _, words := range []*regexp.Regexp{sqliteWords, postgresWords} {
		text = words.ReplaceAllString(text, "the database refused: $1")
	}
	return goWords.Replace(text)
}
