package sheet

import (
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes bounds the memory that a stream needs, whatever it holds.
const maxRowBytes = 1 << 20

var (
	errNotUTF8 = errors.New(`the text is not UTF-8; save the file as "CSV UTF-8"`)
	errLongRow = errors.New("the row is longer than 1 MiB; look there for a double quote that is never closed")
)

// decode leaves invalid UTF-8 as it is, to be refused with its line.
func decode(r io.Reader) io.Reader {
	return &lineFeeds{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
}

// lineFeeds turns CRLF and CR into LF, since encoding/csv takes a lone CR for text.
type lineFeeds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	kept := p[:0]
	for _, b := range p[:n] {
		switch {
		case b == '\r':
			kept = append(kept, '\n')
		case b != '\n' || !l.afterCR:
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}

// meter counts the bytes read for one row, and fails once they are too many.
type meter struct {
	r    io.Reader
	used int
}

func (m *meter) Read(p []byte) (int, error) {
	if m.used > maxRowBytes {
		return 0, errLongRow
	}
	n, err := m.r.Read(p)
	m.used += n
	return n, err
}
