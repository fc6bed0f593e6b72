package rowfile_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/counterfoil/counterfoil/cmd/internal/rowfile"
)

// readCSV returns a file's records, one a line, and then any error with its line.
func readCSV(text string, opts rowfile.CSVOptions) string {
	opts.Amounts = []string{"total"}
	reader := rowfile.NewCSVReader(strings.NewReader(text), opts)
	var out strings.Builder
	for row, err := range reader.Rows() {
		if err != nil {
			fmt.Fprintf(&out, "%d: %v", reader.Line(), err)
		}
		fmt.Fprintf(&out, "%s\n", row)
	}
	return out.String()
}

func times(t *testing.T, pattern, zone string) rowfile.CSVOptions {
	t.Helper()
	format, err := rowfile.NewTimeFormat(pattern, zone)
	if err != nil {
		t.Fatal(err)
	}
	return rowfile.CSVOptions{Times: format}
}

func TestCSVReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "local_id,occurred_at,total,note\n007,2026-03-01T09:30:00+07:00,12.50,\"é <\"\"a\"\">\"\n8,2026-03-02T09:30:00Z,-1,\n"
	const want = `{"local_id":"007","occurred_at":"2026-03-01T09:30:00+07:00","total":"12.50","note":"é <\"a\">"}` + "\n" +
		`{"local_id":"8","occurred_at":"2026-03-02T09:30:00Z","total":"-1"}` + "\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, text := range map[string]string{
		"clean":                  clean,
		"by Windows":             "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"as Unicode text":        utf16,
		"with semicolons":        "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"with spaces":            strings.ReplaceAll(clean, ",", ", "),
		"below a title":          "Sales; March, 2026\n,,,\n\n" + clean,
		"with empty cells after": strings.ReplaceAll(clean, "\n", ",,\n") + ",,,,,\n\n",
		"with a typed header":    strings.Replace(clean, "local_id,occurred_at,total,note\n007", "Local ID, Occurred-At ,TOTAL, note\n 007 ", 1),
	} {
		if got := readCSV(text, rowfile.CSVOptions{}); got != want {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestCSVColumnsAreRenamedAndRowsNumbered(t *testing.T) {
	opts := times(t, "%m/%d/%Y %H:%M", "Europe/London")
	opts.Columns, opts.IDPrefix = map[string]string{"occurred_at": "InvoiceDate", "total": "gross", "net": "total"}, "P"
	got := readCSV("InvoiceDate,Gross,total\n12/1/2010 8:26,6,5\n\n7/1/2011 18:05,12,10\n", opts)
	const want = `{"local_id":"P-1","occurred_at":"2010-12-01T08:26:00Z","total":"6","net":"5"}` + "\n" +
		`{"local_id":"P-2","occurred_at":"2011-07-01T18:05:00+01:00","total":"12","net":"10"}` + "\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestCSVTimes(t *testing.T) {
	for _, c := range []struct{ cell, pattern, zone, want string }{
		{"2026-03-01 09:30:00+0700", "", "", `"2026-03-01T09:30:00+07:00"`},
		{"1772332200000", "", "", `"2026-03-01T02:30:00Z"`},
		{"2026-03-01 09:30", "", "Asia/Bangkok", `"2026-03-01T09:30:00+07:00"`},
		{"2026-03-01", "", "Asia/Bangkok", `"2026-03-01T00:00:00+07:00"`},
		{"2026-03-01T09:30:00Z", "%d.%m.%Y", "Asia/Bangkok", `"2026-03-01T09:30:00Z"`},
		{"1.3.26 9:30 PM +0100", "%d.%m.%y %I:%M %p %z", "Asia/Bangkok", `"2026-03-01T21:30:00+01:00"`},
		{"2026-03-01 09:30", "", "", "2: occurred_at \"2026-03-01 09:30\" has no UTC offset; name its zone with --tz"},
		{"13/01/2026", "", "UTC", "never guessed; give it with --time-format"},
		{"1772332200", "", "UTC", "is not RFC 3339"},
		{"13/01/2026", "%m/%d/%Y", "UTC", "does not fit --time-format"},
		{"", "", "UTC", "this row has no occurred_at"},
	} {
		if got := readCSV("local_id,occurred_at\na,"+c.cell, times(t, c.pattern, c.zone)); !strings.Contains(got, c.want) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
	for _, c := range [][2]string{{"%m/%d", ""}, {"MM/DD/YYYY", ""}, {"%F %I:%M", ""}, {"%F %T %Z", ""}, {"%F %Q", ""}, {"", "Bangkok"}} {
		if _, err := rowfile.NewTimeFormat(c[0], c[1]); err == nil {
			t.Errorf("%q was taken", c)
		}
	}
}

func TestAFaultInCSVIsNamedWithItsLine(t *testing.T) {
	const head, row = "A title\nlocal_id,occurred_at,total\n", "a,2026-03-01T09:30:00Z,"
	for text, want := range map[string]string{
		"local_id occurred_at total\n":            "1: the separator of",
		"id;date\n":                               `1: no column is named "occurred_at", only ["id" "date"]; say which`,
		"id,occurred_at\n":                        "--id-prefix",
		"local_id,occurred_at,total,Total\n":      `two columns would be the field "total"`,
		"local_id,occurred_at,total\r" + row:      "CR alone",
		head + row + "1\n" + row + "1,234.50\n":   "4: cell 4 has no name",
		head + row + "\"12,50\"\n":                `3: total "12,50" has a comma`,
		head + row + "\"1\n\"\na,2026":            "5: this row has 2 cells, and the header has 3",
		head + "\n" + row + "\"1\n" + row:         "4: a quote is out of place",
		head + row + "\xa35\n":                    "3: this is not UTF-8",
		head + `"` + strings.Repeat("x\n", 9<<20): "3: a row is over 16 MiB",
	} {
		if got := readCSV(text, rowfile.CSVOptions{}); !strings.Contains(got, want) {
			t.Errorf("%.60q gives %.300s, want %s", text, got, want)
		}
	}
}
