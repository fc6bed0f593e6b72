package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// viewer follows the demo's terminal, and looks at its console.
type viewer struct {
	*testing.T
	url, token string
}

// The demo announces only what it has read back from the service or the till.
func TestTheDemoShowsAGapCloseAFlagAndAStuckTillUntilItIsMended(t *testing.T) {
	tempDir := t.TempDir()
	t.Setenv("TMPDIR", tempDir)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out, in := io.Pipe()
	go func() { in.CloseWithError(run(ctx, options{"127.0.0.1:0", "127.0.0.1:0", 20}, in)) }()

	v := viewer{T: t}
	awaited := []string{"admin's token", "waits for events", "the gap has closed", "Receipt R-0004-", "A run is flagged", "The till is mended", `parked on the tablet: "celsius"`, "The other inspections"}
	lines := bufio.NewScanner(out)
	for lines.Scan() {
		switch line := lines.Text(); {
		case strings.HasPrefix(line, "The console:"):
			v.url = strings.Fields(line)[2]
		case strings.HasPrefix(line, "eyJ"):
			v.token = line
		case strings.Contains(line, "The office sees that"):
			v.seesStuckTill(true)
			v.correctReceipt(tempDir)
		case strings.Contains(line, "The other inspections"):
			v.seesInspectionsAndMeters()
		case strings.Contains(line, "The till is mended"):
			v.seesStuckTill(false)
		}
		if awaited = slices.DeleteFunc(awaited, func(news string) bool { return strings.Contains(lines.Text(), news) }); len(awaited) == 0 {
			stop()
		}
	}
	if lines.Err() != nil || len(awaited) > 0 {
		t.Errorf("the demo ended with %v, and never said %q", lines.Err(), awaited)
	}
}

func (v viewer) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func (v viewer) page(path string) string {
	request, err := http.NewRequestWithContext(v.Context(), http.MethodGet, v.url+path, nil)
	v.must(err)
	request.AddCookie(&http.Cookie{Name: "counterfoil", Value: v.token})
	reply, err := http.DefaultClient.Do(request)
	v.must(err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	if v.must(err); reply.StatusCode != http.StatusOK {
		v.Errorf("%s answers %s", path, reply.Status)
	}
	return string(page)
}

func (v viewer) seesStuckTill(want bool) {
	for path, sign := range map[string]string{"/devices": "The date and time cannot be read", "/tills/takings": " 1 stuck"} {
		if page := v.page(path); strings.Contains(page, sign) != want {
			v.Errorf("%s should show a stuck till: %t. It is:\n%s", path, want, page)
		}
	}
}

func (v viewer) seesInspectionsAndMeters() {
	if listed := strings.Count(v.page("/records?kind=inspection"), "<bdi>I-"); listed != pastInspections-1 {
		v.Errorf("%d inspections are listed", listed)
	}
	meters := regexp.MustCompile(`name=([a-z-]+)"`).FindAllStringSubmatch(v.page("/meters"), -1)
	if len(meters) == 0 {
		v.Error("no meter is listed")
	}
	for _, meter := range meters {
		page := v.page("/meter?window=month&from=&name=" + meter[1])
		if !strings.Contains(page, `class="series-0"`) || strings.Contains(page, `id="skipped"`) || strings.Contains(page, `id="partial"`) {
			v.Errorf("the meter %s lacks rows:\n%s", meter[1], page)
		}
	}
}

// correctReceipt gives the stuck receipt a time that can be read, as a person at the till would.
func (v viewer) correctReceipt(tempDir string) {
	files, err := filepath.Glob(filepath.Join(tempDir, "*", tillName+".db"))
	v.must(err)
	box, err := outbox.Open(files[0], outbox.Options{Owner: outbox.FirstToSignIn})
	v.must(err)
	defer box.Close()
	stuck, err := box.List(v.Context(), outbox.Filter{State: outbox.Stuck})
	v.must(err)
	row, err := box.Get(v.Context(), stuck[0].Key)
	v.must(err)
	var sale receipt
	v.must(json.Unmarshal(row.Body, &sale))
	sale.OccurredAt = wire.FormatTime(time.Now())
	v.must(box.Amend(v.Context(), row.Key, encode(sale), "the date was mistyped"))
}
