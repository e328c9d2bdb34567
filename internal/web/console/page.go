package console

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/a-h/templ"

	"github.com/paidup-dev/paidup/internal/core/fault"
	"github.com/paidup-dev/paidup/internal/store"
)

const pageTimeout = 8 * time.Second

// page is what a loader makes of a request.
type page struct {
	title string
	// section is the entry of the navigation that the page belongs to.
	section string
	body    templ.Component
	// live makes the page follow work that is under way.
	live bool
	// elsewhere sends the visitor on, in place of all the above.
	elsewhere string
}

type loader func(ctx context.Context, query url.Values) (page, error)

// frame is what surrounds a page for somebody who is signed in.
type frame struct {
	notice  notice
	alerts  int64
	sandbox bool
	// ahead is how far the emulator has moved time on.
	ahead time.Duration
}

func (c *console) show(load loader) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
		defer cancel()
		switch p, err := load(ctx, r.Form); {
		case err != nil:
			c.fail(w, r, err)
		case p.elsewhere != "":
			redirect(w, p.elsewhere)
		default:
			c.render(w, r, http.StatusOK, p)
		}
	}
}

func noPage(context.Context, url.Values) (page, error) {
	return page{}, fault.New(fault.NotFound, "unknown_route", "the console has no page at this address")
}

func (c *console) render(w http.ResponseWriter, r *http.Request, status int, p page) {
	view := plainLayout(p)
	if visiting(r.Context()).Key != "" {
		view = layout(p, c.frame(w, r))
	}
	var html bytes.Buffer
	if err := view.Render(r.Context(), &html); err != nil {
		status, text := c.explainError(r, err)
		http.Error(w, text, status)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	w.WriteHeader(status)
	// The only failure is a client that has gone.
	_, _ = html.WriteTo(w)
}

// frame leaves out what it cannot read, since it also frames the page that says why.
func (c *console) frame(w http.ResponseWriter, r *http.Request) frame {
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	f := frame{notice: takeNotice(w, r), ahead: c.Sessions.DB.Ahead()}
	if alerts, err := c.Alerts.Count(ctx); err == nil {
		f.alerts = store.Total(alerts)
	}
	if revision, err := c.Ledger.Catalog(ctx); err == nil {
		for _, connection := range revision.Connections {
			f.sandbox = connection.Mode == "sandbox"
		}
	}
	return f
}

func (c *console) fail(w http.ResponseWriter, r *http.Request, err error) {
	status, text := c.explainError(r, err)
	title := "That did not work"
	if status == http.StatusNotFound {
		title = "Not found"
	}
	c.render(w, r, status, problemPage(title, text))
}

func problemPage(title, text string) page { return page{title: title, body: problemView(title, text)} }

// explainError shows a fault, and logs any other error: that is nearly always the database.
func (c *console) explainError(r *http.Request, err error) (status int, text string) {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.Class.Status(), sentence(f.Message)
	}
	if r.Context().Err() == nil {
		c.Log.ErrorContext(r.Context(), "request failed", "route", r.URL.Path, "error", err)
	}
	return http.StatusServiceUnavailable, "Paidup cannot use its database just now. Try again, and see its log for the cause."
}
