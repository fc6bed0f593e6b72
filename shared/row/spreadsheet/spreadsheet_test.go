package spreadsheet

import (
	"strings"
	"testing"
)

func TestTextIsGuardedAndNumbersKeepTheirSign(t *testing.T) {
	var file strings.Builder
	table := NewWriter(&file, "name", "total", "count", "voided")
	table.Row(Text("-1+1"), Decimal("-12.50"), Int(-3), Bool(true))
	table.Row(Text(`a;"b"`), Decimal(""), Int(0), Bool(false))
	want := "name,total,count,voided\n'-1+1,-12.50,-3,true\n\"a;\"\"b\"\"\",,0,false\n"
	if err := table.Flush(); err != nil || file.String() != want {
		t.Errorf("got %q, %v; want %q", file.String(), err, want)
	}
}
