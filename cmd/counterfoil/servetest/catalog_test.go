package servetest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"
)

const inspectionCatalog = `# Café inspections
kinds:
  inspection:
    schema:
      type: object
      required: [site, passed]
      properties: {site: {type: string}, passed: {type: boolean}, score: {type: number}, faults: {type: integer}, Account: {type: string}, notes: {type: array}}
meters:
  scores:
    source: inspection
    where: {passed: true}
    aggregate: sum
    value: score
    by: [site]
`

func (s *site) file(name, text string) string {
	path := filepath.Join(s.TempDir(), name)
	must(s.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestADeclaredKindGoesFromACSVFileToAMeterAndAnExport(t *testing.T) {
	s := newSite(t).start()
	catalog := s.file("catalog.yaml", inspectionCatalog)
	s.says(s.run("apply", catalog, "--dry-run"), "add kind inspection\nadd meter scores\n", "personal data", "Nothing was changed")
	s.says(s.run("apply", catalog, "--json"), `"action":"add"`, `"applied":true`)
	s.says(s.run("apply", catalog), "Nothing changes.")

	forms := s.file("forms.csv", "local_id,occurred_at,site,passed,score,faults,Account\n"+
		"1,2026-03-01T09:00:00Z,=dock,TRUE,0.1,2,ann\n2,2026-03-02T09:00:00Z,=dock,true,0.2,,\n3,2026-03-02T09:00:00Z,yard,false,9,,\n4,2026-03-02T09:00:00Z,yard,perhaps,,,\n")
	s.fails(3, `"passed" breaks the schema's rule type: boolean`, "send", "--kind", "inspection", "--db", filepath.Join(t.TempDir(), "outbox.db"), forms)

	eventually(t, `{"rows":[{"group":{"site":"=dock"},"count":2,"value":"0.3"}],"final":false}`+"\n", func() string { return s.run("meter", "scores", "--json") })
	s.says(s.run("meter", "scores", "--window", "day", "--all-accounts", "--csv"), "account,period,site,count,value,skipped", "acme,2026-03-02,'=dock,1,0.2,0")
	s.fails(2, "grouped by", "meter", "scores", "--by", "cashier")
	s.fails(1, `the declared ones are ["scores"]`, "meter", "score")

	s.says(s.run("export", "--kind", "inspection", "--format", "csv", "--out", "-"),
		"account,branch,local_id,occurred_at,received_at,site,passed,score,faults,record_Account,voided,record", ",'=dock,true,0.1,2,ann,false,", ",yard,false,9,,,false,")
	table := []byte(s.run("export", "--kind", "inspection", "--format", "parquet", "--out", "-"))
	file, err := parquet.OpenFile(bytes.NewReader(table), int64(len(table)))
	must(t, err)
	s.says(fmt.Sprint(file.Schema()), "optional boolean passed", "score (DECIMAL(38,12))", "optional int64 faults")
	s.says(s.run("export", "--kind", "inspection", "--branch", "north"), `"local_id":"3"`)
	s.fails(1, "shift", "export", "--kind", "shift", "--format", "csv", "--out", "-")
}

func TestACatalogFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	s := newSite(t).start()
	s.run("apply", s.file("clean.yaml", inspectionCatalog))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(inspectionCatalog)
	must(t, err)
	for _, text := range []string{
		"\uFEFF" + strings.ReplaceAll(inspectionCatalog, "\n", "\r\n"), utf16, "---\n" + strings.TrimSpace(inspectionCatalog),
		"{\r\n\t\"meters\": {\r\n\t\t\"scores\": {\"source\": \"inspection\", \"by\": [\"site\"], \"time\": \"occurred\", \"where\": {\"passed\": true}, \"aggregate\": \"sum\", \"value\": \"score\"}\r\n\t}\r\n}",
	} {
		s.says(s.run("apply", s.file("saved.yaml", text)), "Nothing changes.")
	}
}

func TestAMistakeInACatalogFileNamesItsLineAndChangesNothing(t *testing.T) {
	s := newSite(t).start()
	for _, c := range [][3]string{
		{"meters:", "meter:", "line 8: unknown key"}, {"    schema:", "    shema:", "line 4: unknown key"}, {"required:", "requird:", "line 6: unknown key"},
		{"    by:", "    group:", "line 14: meter scores: group is not a field"}, {"sum", "total", "line 12: meter scores: aggregate"},
		{"source: inspection", "source: inspections", "line 10: meter scores: source inspections is not"}, {"type: object", "$ref: other.json", "outside the schema"},
		{"type: boolean", "type: bool", "line 7: kind inspection"}, {"  scores:", "  usage:", "line 9: the name usage is reserved"},
		{"    by:", "    value:", `line 14: "value" is given twice`}, {"    by:", "\tby:", "tab character"}, {"[site]", "&a [*a]", "too deeply nested"},
	} {
		s.fails(1, c[2], "apply", s.file("catalog.yaml", strings.Replace(inspectionCatalog, c[0], c[1], 1)))
	}
	if got := s.get("/v1/kinds"); strings.Contains(got, "inspection") {
		t.Errorf("the kinds are %s", got)
	}
}
