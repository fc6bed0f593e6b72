package outbox_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

const pageBytes = 4096

// spoil closes the outbox and changes its bytes.
func (d *device) spoil(change func(file []byte) []byte) {
	ok(d.box.Close())
	ok(os.WriteFile(d.path, change(must(os.ReadFile(d.path))), 0o600))
}

// zeroPageWith destroys the last page that holds a text.
func zeroPageWith(text string) func([]byte) []byte {
	return func(file []byte) []byte {
		start := bytes.LastIndex(file, []byte(text)) / pageBytes * pageBytes
		clear(file[start : start+pageBytes])
		return file
	}
}

func (d *device) bodies() map[string]string {
	bodies := map[string]string{}
	for _, row := range must(d.box.List(d.Context(), outbox.Filter{Limit: 10_000})) {
		bodies[row.ID] = string(row.Detail) + string(row.Body)
	}
	return bodies
}

func TestADamagedPageShowsAndTheSoundRowsAndNewOnesArriveAfterSalvage(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(1000)...)
	d.spoil(zeroPageWith(sale("s300")))
	damaged := must(os.ReadFile(d.path))
	d.start(outbox.Options{})
	_, err := d.up.Sync(t.Context())
	wantError(t, err, outbox.ErrDamaged)
	_, err = d.box.Counts(t.Context())
	wantError(t, err, outbox.ErrDamaged)

	other := must(outbox.Open(d.path, ofAcme))
	_, err = other.Counts(t.Context())
	wantError(t, err, outbox.ErrDamaged)
	_, err = d.box.Salvage(t.Context())
	wantError(t, err, outbox.ErrInUse)
	ok(other.Close())

	result := must(d.box.Salvage(t.Context()))
	if result.Kept+result.Lost != 1000 || result.Lost > 40 || len(result.LostRows) != result.Lost ||
		!slices.Contains(result.LostRows, outbox.LostRow{ID: "s300", Kind: outbox.Sale, State: outbox.Pending}) {
		t.Fatalf("result = %+v", result)
	}
	if len(must(os.ReadFile(result.DamagedCopy))) < len(damaged) || !strings.Contains(string(must(os.ReadFile(result.DamagedCopy+".txt"))), `sale "s300": not sent`) {
		t.Error("the damaged file and the report were not kept")
	}
	d.add(outbox.Sale, sale("new"), sale("s300"))
	d.sync()
	d.wantCounts(0, 0, result.Kept+2)
	d.wantHeld("/v1/sales", result.Kept+2)
}

// varied returns a closed file with rows of several states, a row that spans
// pages, free pages, and a table that this release does not know.
func varied(t *testing.T) (file []byte, bodies map[string]string) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(40)...)
	d.add(outbox.Sale, invalidSale("rejected"), invalidSale("discarded"))
	d.sync()
	ok(d.box.Discard(t.Context(), d.row("discarded").Key, "a test"))
	d.add(outbox.Sale, sales(100)...)
	d.add(outbox.Event, event("r", 1, fmt.Sprintf(`{"note":%q}`, strings.Repeat("long", 3000))))
	ok(d.box.Exec(`CREATE TABLE later (note TEXT, ratio REAL, n INTEGER PRIMARY KEY) WITHOUT ROWID`))
	ok(d.box.Exec(`INSERT INTO later VALUES ('kept', 0.5, -70000)`))
	ok(d.box.Exec(`PRAGMA secure_delete = 0`))
	ok(d.box.Exec(`CREATE TABLE dropped AS SELECT * FROM queued_events LIMIT 50`))
	ok(d.box.Exec(`DROP TABLE dropped`))
	bodies = d.bodies()
	ok(d.box.Close())
	return must(os.ReadFile(d.path)), bodies
}

// salvaged salvages a file's bytes, and opens the result.
func salvaged(t *testing.T, file []byte) (*device, outbox.Salvaged) {
	d := newDeviceOf(t, outbox.FirstToSignIn)
	d.spoil(func([]byte) []byte { return file })
	result, err := outbox.Salvage(t.Context(), d.path)
	if err != nil {
		t.Fatal(err)
	}
	if again := must(outbox.Salvage(t.Context(), d.path)); again.DamagedCopy != "" {
		t.Fatalf("the salvaged file is damaged: %+v", again)
	}
	d.start(outbox.Options{})
	return d, result
}

func TestWhicheverPageIsLostOnlyItsOwnRowsAreAndEachIsNamed(t *testing.T) {
	sound, want := varied(t)
	for start := 0; start < len(sound); start += pageBytes {
		t.Run(fmt.Sprint("page ", start/pageBytes+1), func(t *testing.T) {
			file := slices.Clone(sound)
			clear(file[start : start+pageBytes])
			d, result := salvaged(t, file)
			_, err := outbox.Open(d.path, outbox.Options{Owner: outbox.Owner("other", "")})
			wantError(t, err, outbox.ErrWrongOwner)
			got, changed := d.bodies(), 0
			for id, body := range want {
				named := slices.ContainsFunc(result.LostRows, func(row outbox.LostRow) bool { return row.ID == id })
				onPage := bytes.Contains(sound[start:start+pageBytes], []byte(`id":"`+id+`"`))
				if _, kept := got[id]; kept == named || !kept && !onPage {
					t.Errorf("row %s: kept %v, named as lost %v, on the page %v", id, kept, named, onPage)
				} else if kept && got[id] != body {
					changed++
				}
			}
			if result.DamagedCopy != "" && (changed != result.Garbled || len(got) != result.Kept || result.Kept+result.Lost != len(want)) {
				t.Errorf("%d rows, %d of them changed; result = %+v", len(got), changed, result)
			}
			d.add(outbox.Sale, sale("new"))
			d.sync()
			if counts := must(d.box.Counts(t.Context())); counts.Pending != 0 || counts.Stuck > 1+changed || d.row("new").State != outbox.Sent {
				t.Errorf("counts = %+v, hold = %+v", counts, must(d.box.Hold(t.Context())))
			}
		})
	}
}

func TestSalvageKeepsHistoryOwnerAndTablesThatItDoesNotKnow(t *testing.T) {
	sound, _ := varied(t)
	d, _ := salvaged(t, zeroPageWith(`"id":"`+eventID(1))(sound))
	ok(d.box.Exec(`CREATE TABLE found (n CHECK (n = 1))`))
	ok(d.box.Exec(`INSERT INTO found SELECT count(*) FROM later WHERE note = 'kept' AND ratio = 0.5 AND n = -70000`))
	d.wantHistory("s1", outbox.ActionSent)
	_, err := outbox.Open(d.path, outbox.Options{Owner: outbox.Owner("other", "")})
	wantError(t, err, outbox.ErrWrongOwner)
}

func TestAFileThatIsCutShortOrScribbledOnBecomesSound(t *testing.T) {
	sound, want := varied(t)
	for _, seed := range []uint64{0, 1, 2, 3, 4, 5, 6, 9, 257} {
		random, file := rand.New(rand.NewPCG(seed, 0)), slices.Clone(sound)
		if seed%3 == 0 {
			file = file[:len(file)/2+random.IntN(len(file)/2)]
		}
		for range 3 {
			at := random.IntN(len(file) - 200)
			for i := range 200 {
				file[at+i] = byte(random.Uint32())
			}
		}
		if d, result := salvaged(t, file); result.DamagedCopy != "" && len(d.bodies())+result.Lost > len(want) {
			t.Errorf("seed %d: result = %+v", seed, result)
		}
	}
}

func TestRowsThatAreOnlyInTheLogOfACrashedProcessAreSalvaged(t *testing.T) {
	for _, lost := range []string{sale("s50"), "SQLite format 3"} {
		d := newDevice(t)
		d.add(outbox.Sale, sales(200)...)
		ok(d.box.Close())
		d.start(outbox.Options{})
		d.add(outbox.Sale, sale("last"))
		crashed := filepath.Join(t.TempDir(), "outbox.db")
		ok(os.WriteFile(crashed+"-wal", must(os.ReadFile(d.path+"-wal")), 0o600))
		ok(os.WriteFile(crashed, zeroPageWith(lost)(must(os.ReadFile(d.path))), 0o600))
		must(outbox.Salvage(t.Context(), crashed))
		d.path = crashed
		d.start(outbox.Options{})
		if _, kept := d.bodies()["last"]; !kept {
			t.Errorf("without the page of %s, the last row is gone", lost)
		}
	}
}

func TestSalvageLeavesAloneWhatIsSoundOrNotOurs(t *testing.T) {
	sound, _ := varied(t)
	newer := zeroPageWith(sale("s90"))(slices.Clone(sound))
	newer[63] = 3 // The last byte of user_version.
	for want, file := range map[string][]byte{"": sound, "from a newer Counterfoil": newer, "nothing in it can be read": []byte(strings.Join(sales(200), "\n"))} {
		path := filepath.Join(t.TempDir(), "outbox.db")
		ok(os.WriteFile(path, file, 0o600))
		result, err := outbox.Salvage(t.Context(), path)
		if result.DamagedCopy != "" || (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("result = %+v, error = %v, want %q", result, err, want)
		}
		if !bytes.Equal(file, must(os.ReadFile(path))) || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
			t.Errorf("%q: the folder was changed", want)
		}
	}
	if _, err := outbox.Salvage(t.Context(), filepath.Join(t.TempDir(), "missing.db")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("error = %v", err)
	}
}

func TestAMarkOfDamageIsForgottenOnceTheFileIsReplaced(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, sales(100)...)
	var backup []byte
	d.spoil(func(file []byte) []byte {
		backup = slices.Clone(file)
		return zeroPageWith(sale("s50"))(file)
	})
	d.start(outbox.Options{})
	wantError(t, d.box.Check(t.Context()), outbox.ErrDamaged)
	d.spoil(func([]byte) []byte { return backup })
	d.start(outbox.Options{})
	d.wantCounts(100, 0, 0)
}
