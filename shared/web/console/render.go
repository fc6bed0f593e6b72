package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"html/template"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

//go:embed assets templates
var files embed.FS

// baseStyle is linked before the other style sheets, which build on it.
const baseStyle = "base.css"

// site is the parsed templates, each with the layout.
type site struct {
	pages   map[string]*template.Template
	styles  []string // The names of the style sheets, base.css first.
	version string   // Of the assets, so that browsers may keep them for ever.
}

func loadSite() *site {
	layout := template.Must(template.New("layout.html").Funcs(template.FuncMap{
		"count": count[int], "count64": count[int64], "plural": plural, "cut": cut, "firstLine": firstLine, "money": currency.money, "title": capitalize,
	}).ParseFS(files, "templates/*.html"))
	s := &site{pages: map[string]*template.Template{}, styles: []string{baseStyle}}
	pages, _ := fs.Glob(files, "templates/pages/*.html") // The pattern is valid.
	for _, name := range pages {
		s.pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	sum := sha256.New()
	assets, _ := fs.Glob(files, "assets/*")
	for _, name := range assets {
		data, _ := files.ReadFile(name) // It was just listed.
		sum.Write(data)
		if name := path.Base(name); path.Ext(name) == ".css" && name != baseStyle {
			s.styles = append(s.styles, name)
		}
	}
	s.version = hex.EncodeToString(sum.Sum(nil)[:6])
	return s
}

func (v *visit) asset() error {
	name := v.r.PathValue("name")
	data, err := files.ReadFile("assets/" + name)
	if err != nil {
		return apierr.NotFound("there is no file %.200q", name)
	}
	if v.r.PathValue("version") == v.site().version {
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	v.send(http.StatusOK, mime.TypeByExtension(path.Ext(name)), data)
	return nil
}

// view is what a template is given: a page, and the frame round it.
type view[T any] struct {
	Page  T
	Title string
	Who   auth.Principal
	Nav   []tab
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

func render[T any](v *visit, status int, name, title string, page T) {
	frame := view[T]{
		Page: page, Title: title, Who: v.who, Nav: v.nav(),
		Zone: zoneChoice{v.zone.String(), v.zoneChosen, v.action("/zone")},
		Root: v.root(), Assets: v.relative("/assets/" + v.site().version + "/"), Styles: v.site().styles,
		Home: v.link("/"), Switch: v.link("/accounts", "then", v.section),
		FormKey: v.formKey(), Problem: v.filterProblem, Unsaved: v.params.Has(unsavedParam),
	}
	if v.r.Method != http.MethodPost && status == http.StatusOK {
		frame.Here = v.relative(v.here())
	}
	var body bytes.Buffer
	err := v.site().pages[name].Execute(&body, frame)
	if err != nil {
		v.Log.ErrorContext(v.ctx(), "console page failed", "page", name, "error", err)
		http.Error(v.w, "The page could not be drawn. The service's log has the cause.", http.StatusInternalServerError)
		return
	}
	v.send(status, "text/html; charset=utf-8", body.Bytes())
}

// renderFiltered renders a page that has a filter form. err comes from reading
// its data. If that refused what the form holds, the page shows why beside the
// form, which keeps its values. Any other error is returned.
func renderFiltered[T any](v *visit, name, title string, page *T, err error) error {
	status := http.StatusOK
	if refusal, refused := errors.AsType[*apierr.Error](err); refused {
		status, v.filterProblem = refusal.Status, sentence(refusal.Message)
	} else if err != nil {
		return err
	}
	render(v, status, name, title, page)
	return nil
}

func (v *visit) send(status int, contentType string, body []byte) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	v.w.WriteHeader(status)
	_, _ = v.w.Write(body) // A browser that has gone needs no page.
}
