package outbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/sqlitefile"
)

// rowsTable holds the queued rows.
const rowsTable = "queued_events"

// version1RowColumns is how many values a row has that was last written in version 1 of the file.
const version1RowColumns = 20

// copier fills a new file with all that can be read of a damaged one. It takes
// the tables from the damaged file, so those that a later release added are kept.
type copier struct {
	from    *sqlitefile.File
	to      *database
	format  format         // Of both. Opening the sound file upgrades it.
	objects []schemaObject // As the damaged file lists them.
	fresh   []schemaObject // Those of a new outbox, which stand in for lost definitions.
	damaged []tableLayout  // The tables that were not wholly readable.
	owner   string         // As its second copy has it.
	err     error          // The first failure to write. Nothing is written after it.
}

// rebuild makes a sound outbox at path, which must be an empty file.
func rebuild(ctx context.Context, damaged *os.File, path string) (result Salvaged, err error) {
	info, err := damaged.Stat()
	if err != nil {
		return result, err
	}
	c := copier{from: sqlitefile.Open(damaged, info.Size())}
	c.objects = readSchema(c.from)
	if c.format, err = c.findFormat(); err != nil {
		return result, err
	}
	if c.to, err = connect(path, "journal_mode(OFF)", "synchronous(FULL)", "fullfsync(1)", "temp_store(MEMORY)"); err != nil {
		return result, err
	}
	freshPath := path + "-fresh"
	defer os.Remove(freshPath)
	defer func() { err = errors.Join(err, c.from.Err(), c.to.close()) }()
	if err := c.to.attachNewOutbox(freshPath, c.format.version); err != nil {
		return result, err
	}
	err = c.to.transact(func(*database) error {
		result, err = c.copyAll(ctx)
		return err
	})
	return result, err
}

func (c *copier) copyAll(ctx context.Context) (result Salvaged, err error) {
	recognized := c.from.HasHeader || c.rootOf(rowsTable) != 0
	if c.fresh, err = c.to.freshObjects(); err != nil {
		return result, err
	}
	for _, o := range c.fresh {
		c.objects = addMissing(c.objects, o)
	}
	// Unique indexes keep out a second copy of a row. Triggers must not fire for copied rows.
	c.create("table", "index")
	c.copyTables(ctx)
	if c.err != nil {
		return result, c.err
	}
	if result, err = c.assess(); err != nil {
		return result, err
	}
	if !recognized && result.Kept == 0 {
		return result, errors.New("nothing in it can be read as an outbox, so it was left as it is")
	}
	c.restoreInvariants()
	if slices.Contains(result.DamagedTables, "file") && c.err == nil {
		result.OwnerLost, c.err = c.to.first(`SELECT 1 FROM main.file WHERE owner = ''`, nil, new(int))
	}
	c.create("view", "trigger")
	c.exec(fmt.Sprintf(`PRAGMA main.application_id = %d`, applicationID))
	c.exec(fmt.Sprintf(`PRAGMA main.user_version = %d`, c.format.userVersion()))
	return result, c.err
}

// findFormat reads the damaged file's format from its header or, if that is
// lost, from what else is left of it.
func (c *copier) findFormat() (format, error) {
	if c.from.HasHeader {
		found, err := parseFormat(c.from.ApplicationID, c.from.UserVersion)
		found.isImport = found.isImport || c.rootOf(importTable) != 0
		return found, err
	}
	found := format{version: 1, isImport: c.rootOf(importTable) != 0}
	if slices.ContainsFunc(c.objects, func(o schemaObject) bool { return strings.Contains(o.sql, "confirmed_at") }) {
		found.version = 2
	}
	for record := range c.from.Orphans() {
		if record.ByRowID && len(record.Values) > version1RowColumns {
			found.version = 2
		}
	}
	return found, nil
}

func (c *copier) exec(query string, args ...any) {
	if c.err == nil {
		c.err = c.to.exec(query, args...)
	}
}

// create makes the objects of some kinds, in that order. A garbled definition
// gives way to that of a new outbox.
func (c *copier) create(kinds ...string) {
	for _, kind := range kinds {
		for _, o := range c.objects {
			if o.kind != kind || o.isSQLites() {
				continue
			}
			made := false
			for _, definition := range append([]schemaObject{o}, c.fresh...) {
				if c.err == nil && !made && definition.name == o.name {
					made, c.err = c.to.define(definition)
				}
			}
		}
	}
}

// rootOf returns an object's first page in the damaged file, or 0.
func (c *copier) rootOf(name string) int {
	for _, o := range c.objects {
		if o.name == name {
			return o.root
		}
	}
	return 0
}

func (c *copier) copyTables(ctx context.Context) {
	for _, o := range c.objects {
		if c.err != nil || o.kind != "table" || o.isSQLites() {
			continue
		}
		var table tableLayout
		if table, c.err = c.to.layoutOf(o); c.err == nil && !c.copyTable(ctx, table) {
			c.damaged = append(c.damaged, table)
		}
	}
	if len(c.damaged) == 0 {
		return
	}
	// These indexes' entries look like rows of small tables, so their pages are read first.
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("by_code")}, func(sqlitefile.Record) {})
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("by_owner")}, func(entry sqlitefile.Record) {
		var owner string
		if scanRecord(entry, &owner, new(int64)) && isOwner(owner) {
			c.owner = owner
		}
	})
	// A record below a lost page is kept if just one damaged table can hold it.
	for record := range c.from.Orphans() {
		homes := slices.DeleteFunc(slices.Clone(c.damaged), func(table tableLayout) bool {
			whole := len(record.Values) == len(table.columns) || table.name == rowsTable && len(record.Values) == version1RowColumns
			return !whole || !table.accepts(record)
		})
		if len(homes) == 1 {
			c.insert(ctx, homes[0], record)
		}
	}
}

// copyTable reports whether the whole table was readable.
func (c *copier) copyTable(ctx context.Context, table tableLayout) bool {
	allAccepted := true
	whole := c.from.Walk(table.tree, func(record sqlitefile.Record) {
		if table.accepts(record) {
			c.insert(ctx, table, record)
		} else {
			allAccepted = false
		}
	})
	return whole && allAccepted
}

func (c *copier) insert(ctx context.Context, table tableLayout, record sqlitefile.Record) {
	if c.err == nil {
		c.err = ctx.Err()
	}
	query, args := table.insertion(record)
	c.exec(query, args...)
}

// restoreInvariants mends what the rest of the package takes for granted, and
// lost rows have made untrue.
func (c *copier) restoreInvariants() {
	c.exec(`DELETE FROM main.file WHERE owner = ?`, rowsTable) // SQLite's count of keys has the same shape.
	for _, table := range c.damaged {
		if c.err == nil {
			c.err = c.refill(table.name)
		}
	}
	c.exec(`UPDATE main.file SET owner = ? WHERE owner = ''`, c.owner)
	c.exec(`INSERT OR IGNORE INTO main.counts SELECT * FROM fresh.counts`)
	// No list would show a row whose state is garbled. Sending it again is safe.
	c.exec(`UPDATE main.queued_events SET state = 'pending' WHERE state NOT IN (SELECT state FROM main.counts)`)
	c.exec(`UPDATE main.counts SET n = (SELECT count(*) FROM main.queued_events WHERE state = counts.state)`)
	c.exec(`DELETE FROM main.history WHERE key NOT IN (SELECT key FROM main.queued_events)`)
}

// refill gives an empty table the rows that it has in a new outbox, if any.
func (c *copier) refill(table string) error {
	name := quoteName(table)
	if !slices.ContainsFunc(c.fresh, func(o schemaObject) bool { return o.name == table }) {
		return nil
	}
	hasRows, err := c.to.first(`SELECT 1 FROM fresh.`+name, nil, new(int))
	if err != nil || !hasRows {
		return err
	}
	return c.to.exec(`INSERT INTO main.` + name + ` SELECT * FROM fresh.` + name + ` WHERE NOT EXISTS (SELECT 1 FROM main.` + name + `)`)
}
