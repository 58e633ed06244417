// Package web draws answers as a page. It chooses words, order and shapes, and works nothing out.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/accelfit/accelfit/internal/diagnosis/overview"
)

const (
	// mostAtOnce bounds the questions that are worked on together, and patience the time for one, its wait for a turn included.
	mostAtOnce = 2
	patience   = 30 * time.Second
)

var (
	//go:embed templates static
	files embed.FS

	errBusy = errors.New("no answer was found within " + patience.String() + ": try again, or use the command, which has no such limit")
)

type site struct {
	latest    func() overview.Reading
	templates *template.Template
	turns     chan struct{}
}

// New serves the latest reading. Beside loopback and the address that a request came to, it answers only to the hosts.
func New(latest func() overview.Reading, hosts ...string) http.Handler {
	s := &site{latest, template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/*")), make(chan struct{}, mostAtOnce)}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", view(s, "map", showMap))
	mux.Handle("GET /node", view(s, "node", showNode))
	mux.Handle("GET /waiting", view(s, "waiting", showWaiting))
	mux.Handle("GET /pod", view(s, "pod", inTurn(s, showPod)))
	mux.Handle("GET /plan", view(s, "plan", inTurn(s, showPlan)))
	for path, handler := range map[string]http.Handler{"/fit": view(s, "fit", inTurn(s, showFit)), "/why": view(s, "why", inTurn(s, showWhy))} {
		mux.Handle("GET "+path, handler)
		mux.Handle("POST "+path, handler)
	}
	mux.Handle("GET /status", view(s, "status", showStatus))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /", view(s, "missing", func(*request) (struct{}, error) { return struct{}{}, missingError{errors.New("there is no such page")} }))
	return guard(mux, hosts)
}

// request is what every view is given. One reading serves the whole of it.
type request struct {
	overview.Reading
	ctx context.Context
	// View names the template.
	View string
	Form url.Values
	// Paste is what a form's text area held. Unlinked is set if it is too long for a URL.
	Paste    string
	Unlinked bool
	// Stale is set if the page that asks shows an older reading.
	Stale bool
}

// page is what a template is given.
type page[T any] struct {
	*request
	Answer T
	Err    error
}

// missingError is a name that the cluster lacks.
type missingError struct{ error }

// view draws an answer, or its error, with the template of that name.
func view[T any](s *site, name string, answer func(*request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		p := &page[T]{request: &request{Reading: s.latest(), ctx: ctx, View: name}}
		if p.Err = p.readForm(r); p.Err == nil && r.Method == http.MethodPost {
			if link, ok := linkToPaste(r.URL.Path, p.Paste); ok {
				http.Redirect(w, r, link, http.StatusSeeOther)
				return
			}
			p.Unlinked = true
		}
		drawn := name
		if p.Cluster == nil && name != "why" && name != "status" {
			drawn, p.Err = "unread", p.Failure
		} else if p.Err == nil {
			p.Answer, p.Err = answer(p.request)
		}
		var out bytes.Buffer
		if err := s.templates.ExecuteTemplate(&out, drawn, p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status(p.Err, drawn == "unread"))
		_, _ = out.WriteTo(w) // the browser has gone
	})
}

func status(err error, unread bool) int {
	switch {
	case unread || errors.Is(err, errBusy):
		return http.StatusServiceUnavailable
	case err == nil:
		return http.StatusOK
	case errors.As(err, new(missingError)):
		return http.StatusNotFound
	case errors.Is(err, errLongPaste):
		return http.StatusRequestEntityTooLarge
	default:
		return http.StatusBadRequest
	}
}

// inTurn is for the answers that take a search.
func inTurn[T any](s *site, answer func(*request) (T, error)) func(*request) (T, error) {
	return func(r *request) (result T, err error) {
		select {
		case s.turns <- struct{}{}:
			defer func() { <-s.turns }()
			result, err = answer(r)
		case <-r.ctx.Done():
			err = r.ctx.Err()
		}
		if err != nil && r.ctx.Err() != nil {
			err = errBusy
		}
		return result, err
	}
}
