package ui

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

//go:embed layout templates
var files embed.FS

var templates = NewTemplates(files)

// Templates returns the pages of one package by name, each with the layout.
type Templates func() map[string]*template.Template

// NewTemplates takes a page from each of templates/*.html, and what those pages share from
// templates/parts/*.html. Nothing is parsed until one of the pages is asked for.
func NewTemplates(own fs.FS) Templates {
	return sync.OnceValue(func() map[string]*template.Template {
		layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
			"count": Count[int], "count64": Count[int64], "plural": Plural, "cut": Cut, "firstLine": FirstLine, "money": Currency.Money, "title": Capitalize,
		}).ParseFS(files, "layout/*.html"))
		parts, _ := fs.Glob(own, "templates/parts/*.html") // The patterns are valid.
		names, _ := fs.Glob(own, "templates/*.html")
		pages := map[string]*template.Template{}
		for _, name := range names {
			pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(own, append(parts, name)...))
		}
		return pages
	})
}

// view is what a template is given: a page, and the frame round it.
type view[T any] struct {
	Page  T
	Title string
	Who   auth.Principal
	Nav   []Tab
	Zone  zoneChoice
	// Root and Assets are links to folders, and end in a slash.
	Root, Assets string
	Styles       []string
	Home, Switch string
	// Here links to this page, naming its account. It is empty in a refusal, and in the answer to a form.
	Here    string
	FormKey string
	Problem string // Why the filter form's values were refused.
	Unsaved bool   // A form was lost to an expired session, and the viewer has signed in again.
}

// Render answers with the page of a name, in the layout.
func Render[T any](v *Visit, pages Templates, status int, name, title string, page T) {
	frame := view[T]{
		Page: page, Title: title, Who: v.Who, Nav: v.nav(),
		Zone: zoneChoice{v.Zone.String(), v.zoneChosen, v.Action("/zone")},
		Root: v.root(), Assets: v.Relative("/assets/" + assets().version + "/"), Styles: assets().styles,
		Home: v.Link("/"), Switch: v.Link("/accounts", "then", v.Section),
		FormKey: v.FormKey(), Problem: v.filterProblem, Unsaved: v.Params.Has(UnsavedParam),
	}
	if v.R.Method != http.MethodPost && status == http.StatusOK {
		frame.Here = v.Relative(v.Here())
	}
	var body bytes.Buffer
	err := pages()[name].Execute(&body, frame)
	if err != nil {
		v.Log.ErrorContext(v.Ctx(), "console page failed", "page", name, "error", err)
		http.Error(v.W, "The page could not be drawn. The service's log has the cause.", http.StatusInternalServerError)
		return
	}
	v.Send(status, "text/html; charset=utf-8", body.Bytes())
}

// RenderFiltered renders a page that has a filter form. err comes from reading
// its data. If that refused what the form holds, the page shows why beside the
// form, which keeps its values. Any other error is returned.
func RenderFiltered[T any](v *Visit, pages Templates, name, title string, page *T, err error) error {
	status := http.StatusOK
	if refusal, refused := errors.AsType[*apierr.Error](err); refused {
		status, v.filterProblem = refusal.Status, Sentence(refusal.Message)
	} else if err != nil {
		return err
	}
	Render(v, pages, status, name, title, page)
	return nil
}

func (v *Visit) Send(status int, contentType string, body []byte) {
	v.W.Header().Set("Content-Type", contentType)
	v.W.Header().Set("Content-Length", strconv.Itoa(len(body)))
	v.W.WriteHeader(status)
	_, _ = v.W.Write(body) // A browser that has gone needs no page.
}
