package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/web/guard"
)

// actionTimeout leaves room for work that pages through the database.
const actionTimeout = 10 * time.Minute

// action is something that an operator can do. A GET shows its form, and a POST
// does it. A button elsewhere may post to it directly; a mistake then leads to the
// form, with what was typed.
type action struct {
	section, title, text, button string
	// careful marks what is destructive. It is done only from a form that has said so.
	careful bool
	// danger colours the button of what removes something.
	danger bool
	// about names the values that say what is acted on. They are not asked for, and are
	// shown unless look has better words.
	about  []string
	fields []field
	// look reads what is acted on each time the form is shown, and fits the form to it.
	look func(ctx context.Context, form url.Values, s *screen) error
	do   func(ctx context.Context, form url.Values, actor string) (result, error)
}

// screen is one showing of an action's form.
type screen struct {
	action
	facts    []detail
	warnings []string
	// shown goes back with the form, as names and values in turn. With it, the action can
	// refuse where the facts are no longer those that the operator saw.
	shown []string
	// moot leaves out the questions and the button, since nothing is left to do.
	moot bool
}

// detail is a fact in the operator's words.
type detail struct{ name, text string }

func (s *screen) tell(name, text string) {
	if text != "" {
		s.facts = append(s.facts, detail{name, text})
	}
}

func (s *screen) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// errAskAgain leads back to the form, whose warnings the operator has yet to see.
var errAskAgain = fault.New(fault.Conflict, "ask_again", "nothing was done yet")

// field is one question of a form.
type field struct {
	name, label, hint string
	// kind is an input's type; the default is text.
	kind     string
	optional bool
	// choices make it a list to pick from.
	choices []choice
}

type choice struct{ value, label string }

var (
	reasonField    = field{name: "reason", label: "Reason", hint: "Kept in history, with your key's name."}
	optionalReason = field{name: "reason", label: "Reason", hint: reasonField.hint, optional: true}
)

// result is what an action did, and where to go next; by default, back.
type result struct {
	notice
	next string
	// secret is shown in answer to the form itself, since a redirect would have to carry it.
	secret *page
}

func done(format string, args ...any) result {
	return result{notice: notice{good, fmt.Sprintf(format, args...)}}
}

func undone(format string, args ...any) result {
	return result{notice: notice{bad, fmt.Sprintf(format, args...)}}
}

// needless is for an action that found nothing to do.
func needless(format string, args ...any) result {
	return result{notice: notice{warn, fmt.Sprintf(format, args...)}}
}

// underWay is for work that has only begun. Its notice goes when a live page has the result.
func underWay(format string, args ...any) result {
	return result{notice: notice{busy, fmt.Sprintf(format, args...)}}
}

func (r result) then(next string) result {
	r.next = next
	return r
}

func (c *console) ask(a action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { c.showForm(w, r, a, http.StatusOK, "") }
}

func (c *console) showForm(w http.ResponseWriter, r *http.Request, a action, status int, problem string) {
	s := screen{action: a}
	if a.look != nil {
		ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
		defer cancel()
		// After a mistake the form must come back, with what was typed.
		if err := a.look(ctx, r.Form, &s); err != nil && problem == "" {
			c.fail(w, r, err)
			return
		}
	}
	c.render(w, r, status, page{title: s.title, section: s.section, body: actionView(path.Base(r.URL.Path), s, r.Form, problem)})
}

func (c *console) perform(a action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if a.careful && r.PostForm.Get("confirm") != "yes" {
			c.showForm(w, r, a, http.StatusOK, "")
			return
		}
		// A phone's keyboard adds a space after a word.
		for _, f := range a.fields {
			r.Form.Set(f.name, strings.TrimSpace(r.Form.Get(f.name)))
		}
		deadline := time.Now().Add(actionTimeout)
		guard.Prolong(w, deadline)
		ctx, cancel := context.WithDeadline(r.Context(), deadline)
		defer cancel()

		did, err := a.do(ctx, r.Form, visiting(ctx).actor())
		if err != nil {
			status, problem := c.explainError(r, err)
			c.showForm(w, r, a, status, problem)
			return
		}
		if did.secret != nil {
			c.render(w, r, http.StatusOK, *did.secret)
			return
		}
		if did.text != "" {
			did.leave(w, r)
		}
		redirect(w, cmp.Or(did.next, a.back(r.Form)))
	}
}

// back is the page that the action was started from.
func (a action) back(form url.Values) string { return local(cmp.Or(form.Get("back"), a.section)) }
