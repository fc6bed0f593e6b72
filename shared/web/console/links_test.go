package console_test

import (
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	ct "github.com/counterfoil/counterfoil/shared/web/console/consoletest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var linkPattern = regexp.MustCompile(`<(\w+) [^>]*?\b(?:href|src|action|formaction)="([^"#][^"]*)"`)

// crawl visits every page that links lead to from the first, as a browser would
// behind a proxy that serves the console under /cf/. It skips a page that
// differs from a visited one only in the values of its parameters.
func crawl(s ct.Session, check func(tag string, link *url.URL)) (pages []string) {
	seen := map[string]bool{}
	for queue := []*url.URL{{Path: "/cf/"}}; len(queue) > 0; queue = queue[1:] {
		target := strings.TrimPrefix(queue[0].RequestURI(), "/cf")
		shape := regexp.MustCompile(`=[^&]*`).ReplaceAllString(target, "") + queue[0].Query().Get("kind")
		if seen[shape] {
			continue
		}
		seen[shape], pages = true, append(pages, target)
		for _, match := range linkPattern.FindAllStringSubmatch(s.Page(http.StatusOK, target), -1) {
			link, err := queue[0].Parse(html.UnescapeString(match[2]))
			s.Must(err)
			check(match[1], link)
			if match[1] == "a" && strings.HasPrefix(link.Path, "/cf/") {
				queue = append(queue, link)
			}
		}
	}
	return pages
}

func TestEveryLinkStaysUnderAPathPrefixAndNamesItsAccount(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	for _, role := range []auth.Role{auth.Owner, auth.Admin} {
		pages := crawl(s.As(role, "acme"), func(tag string, link *url.URL) {
			if !strings.HasPrefix(link.Path, "/cf/") {
				t.Errorf("%s leaves the prefix", link)
			}
			if tag == "a" && link.Query().Get("account") != "acme" {
				t.Errorf("%s does not name its account", link)
			}
		})
		s.Has(strings.Join(pages, " "), "/run?", "/usage?", "/tills/takings?", "/tills/stock?", "/tills/record?", "/tills/void?")
	}
}

func TestAnExpiredSessionLeadsBackToThePageOfADownloadOrAForm(t *testing.T) {
	s := ct.New(t)
	s.Fill()
	signInAfter := func(r *http.Request) (signInPage, next string) {
		signIn, err := r.URL.Parse(s.WithToken("expired").Do(r).Header().Get("Location"))
		s.Must(err)
		reply := s.Serve(ct.Form(signIn.RequestURI(), "token="+s.Token(auth.Admin, "acme")))
		return s.WithToken("").Page(http.StatusOK, signIn.RequestURI()), strings.TrimPrefix(reply.Header().Get("Location"), ".")
	}
	if _, next := signInAfter(httptest.NewRequest(http.MethodGet, "/usage.csv?from=2026-02", nil)); next != "/usage?account=acme&from=2026-02" {
		t.Errorf("a download leads to %s", next)
	}
	signInPage, next := signInAfter(ct.Form("/review/decide?id=odd&back=%2Frun%3Fid%3Dodd", "note=why"))
	s.Has(signInPage, "nothing was saved")
	s.Has(s.As(auth.Admin, "acme").Page(http.StatusOK, next), "Nothing was saved", `<h1 class="id">odd`)
}

func TestADownloadHasAByteOrderMarkAndIsNamedForItsAccountAndPeriod(t *testing.T) {
	s := ct.New(t)
	s.Upload("Café Müller", ct.Event("a", 1, wire.RunStarted, "{}"))
	for target, name := range map[string]string{
		"/usage.csv?from=2026-01&to=2026-03": "Caf%C3%A9-M%C3%BCller-usage-occurred-2026-01-to-2026-03.csv",
		"/accounts.csv?month=2026-03":        "accounts-2026-03.csv",
	} {
		reply := s.As(auth.Admin, "Café Müller").Do(httptest.NewRequest(http.MethodGet, target, nil))
		s.Has(reply.Header().Get("Content-Disposition"), name)
		if !strings.HasPrefix(reply.Body.String(), "\xEF\xBB\xBF") {
			t.Errorf("%s begins %.10q", target, reply.Body)
		}
	}
}
