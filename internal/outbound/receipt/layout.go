package receipt

import (
	"cmp"
	_ "embed" // for the built-in templates
	"fmt"
	htmltemplate "html/template"
	"io"
	"strings"
	texttemplate "text/template"
)

// The keys of the three templates under [mail].
const (
	subjectKey = "subject_line"
	textKey    = "text_template"
	htmlKey    = "html_template"
)

const builtInSubject = "Your receipt{{with .Seller}} from {{.}}{{end}}"

var (
	//go:embed receipt.txt
	builtInText string
	//go:embed receipt.html
	builtInHTML string
)

// LayoutError is a mistake in a template.
type LayoutError struct {
	// Key names the template in the configuration, such as "html_template".
	Key string
	// Message names cause and remedy.
	Message string
}

func (e *LayoutError) Error() string { return e.Key + ": " + e.Message }

// Layout is a set of templates. It is safe for concurrent use.
type Layout struct{ subject, text, html part }

// part is one template, or none for a body that is left out.
type part struct {
	key      string
	template interface{ Execute(io.Writer, any) error }
}

// NewLayout parses the seller's templates, and runs them on sample receipts so that a
// mistake stops the start. An empty string means the built-in template, with one
// exception: where only one body is given the other is left out, since a built-in
// one could contradict it. The error is a *LayoutError.
func NewLayout(subject, text, html string) (*Layout, error) {
	if text == "" && html == "" {
		text, html = builtInText, builtInHTML
	}
	var l Layout
	var err error
	l.subject, err = parse(subjectKey, cmp.Or(subject, builtInSubject))
	if err != nil {
		return nil, err
	}
	l.text, err = parse(textKey, text)
	if err != nil {
		return nil, err
	}
	l.html, err = parse(htmlKey, html)
	if err != nil {
		return nil, err
	}
	return &l, nil
}

// Render returns the subject, on one line, and the bodies. A body that the layout
// leaves out is empty. The error is a *LayoutError: a seller's template can still fail
// in a branch that no sample took.
func (l *Layout) Render(r Bill) (subject, text, html string, err error) {
	f := r.fields()
	subject, err = l.subject.run(f)
	if err != nil {
		return "", "", "", err
	}
	text, err = l.text.run(f)
	if err != nil {
		return "", "", "", err
	}
	html, err = l.html.run(f)
	if err != nil {
		return "", "", "", err
	}
	return oneLine(subject), text, html, nil
}

func parse(key, source string) (part, error) {
	p := part{key: key}
	var err error
	switch {
	case source == "":
		return p, nil
	case key == htmlKey:
		p.template, err = htmltemplate.New(key).Parse(source)
	default:
		p.template, err = texttemplate.New(key).Parse(source)
	}
	if err != nil {
		return part{}, p.mistake(err)
	}
	for _, sample := range samples {
		if _, err := p.run(sample.fields()); err != nil {
			return part{}, err
		}
	}
	return p, nil
}

func (p part) run(f fields) (string, error) {
	if p.template == nil {
		return "", nil
	}
	var out strings.Builder
	if err := p.template.Execute(&out, f); err != nil {
		return "", p.mistake(err)
	}
	if strings.TrimSpace(out.String()) == "" {
		return "", &LayoutError{Key: p.key, Message: "gives no text for some receipts; add words that do not depend on .Name, .Product, .Quantity, .Tax, .Credit or .Arrears, which may be empty"}
	}
	return out.String(), nil
}

func (p part) mistake(err error) *LayoutError {
	cause := strings.NewReplacer(
		"html/template:"+p.key+": ", "", "html/template:"+p.key+":", "line ", "template: "+p.key+":", "line ",
		`executing "`+p.key+`" `, "", " in type receipt.fields", "",
	).Replace(err.Error())
	return &LayoutError{Key: p.key, Message: fmt.Sprintf("%s; correct the template, whose fields are %s", oneLine(cause), fieldNames())}
}
