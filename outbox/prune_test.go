package outbox_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
)

// onDisk returns the bytes of the outbox and of the files beside it.
func (d *device) onDisk() (all []byte) {
	for _, path := range must(filepath.Glob(d.path + "*")) {
		all = append(all, must(os.ReadFile(path))...)
	}
	return all
}

func TestPrunedTextLeavesTheFile(t *testing.T) {
	for name, c := range map[string]struct {
		secureDelete bool
		staying      int
	}{
		"all of a file":                       {true, 0},
		"rows written without secure_delete":  {false, 200},
		"a small part, too little to rewrite": {true, 2500},
	} {
		d := newDevice(t)
		ok(d.box.Exec(fmt.Sprint(`PRAGMA secure_delete = `, c.secureDelete)))
		var old []string
		for i := range 200 {
			old = append(old, strings.Replace(sale(fmt.Sprint("old-", i)), "}", fmt.Sprintf(`,"customer":%q}`, strings.Repeat("Ada Private ", 1+i*i%500)), 1))
		}
		d.add(outbox.Sale, old...)
		d.sync()
		d.now = d.now.Add(73 * time.Hour)
		d.add(outbox.Sale, sales(c.staying)...)
		ok(d.box.Exec(`PRAGMA secure_delete = 1`))
		if n := must(d.box.Prune(t.Context(), d.now)); n != 200 || bytes.Contains(d.onDisk(), []byte("Ada Private")) {
			t.Errorf("%s: %d rows were pruned, and their text is there %d times", name, n, bytes.Count(d.onDisk(), []byte("Ada Private")))
		}
		d.wantCounts(c.staying, 0, 0)
	}
}
