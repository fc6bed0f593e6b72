package salvage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/internal/queue/sqlitefile"
)

// rowsTable holds the queued rows.
const rowsTable = "queued_events"

// version1RowColumns is how many values a row has that was last written in version 1 of the file.
const version1RowColumns = 20

// copier fills a new file with all that can be read of a damaged one. It takes
// the tables from the damaged file, so those that a later release added are kept.
type copier struct {
	from    *sqlitefile.File
	to      *queue.File    // The sound file.
	format  queue.Format   // Of both. Opening the sound file upgrades it.
	objects []schemaObject // As the damaged file lists them.
	fresh   []schemaObject // Those of a new outbox, which stand in for lost definitions.
	damaged []tableLayout  // The tables that were not wholly readable.
	owner   string         // As its second copy has it.
	err     error          // The first failure to write. Nothing is written after it.
}

// rebuild makes a sound outbox at path, which must be an empty file, and notes in result what it kept and lost.
func rebuild(ctx context.Context, damaged *os.File, path string, result *Result) (err error) {
	info, err := damaged.Stat()
	if err != nil {
		return err
	}
	c := copier{from: sqlitefile.Open(damaged, info.Size())}
	c.objects = readSchema(c.from)
	if c.format, err = c.findFormat(); err != nil {
		return err
	}
	if c.to, err = queue.Connect(path, "journal_mode(OFF)", "synchronous(FULL)", "fullfsync(1)", "temp_store(MEMORY)"); err != nil {
		return err
	}
	freshPath := path + "-fresh"
	defer os.Remove(freshPath)
	defer func() { err = errors.Join(err, c.from.Err(), c.to.Close()) }()
	if err := attachNewOutbox(c.to, freshPath, c.format.Version); err != nil {
		return err
	}
	return c.to.Transact(func() error { return c.copyAll(ctx, result) })
}

func (c *copier) copyAll(ctx context.Context, result *Result) (err error) {
	recognized := c.from.HasHeader || c.rootOf(rowsTable) != 0
	if c.fresh, err = freshObjects(c.to); err != nil {
		return err
	}
	for _, o := range c.fresh {
		c.objects = addMissing(c.objects, o)
	}
	// Unique indexes keep out a second copy of a row. Triggers must not fire for copied rows.
	c.create("table", "index")
	c.copyTables(ctx)
	if c.err != nil {
		return c.err
	}
	if err := result.assess(c); err != nil { // While the counts are still those of the damaged file.
		return err
	}
	if kept, err := c.to.First(`SELECT 1 FROM main.queued_events`, nil, new(int)); err != nil {
		return err
	} else if !recognized && !kept {
		return errors.New("nothing in it can be read as an outbox, so it was left as it is")
	}
	c.restoreInvariants()
	if slices.Contains(c.damagedTables(), "file") && c.err == nil {
		result.OwnerLost, c.err = c.to.First(`SELECT 1 FROM main.file WHERE owner = ''`, nil, new(int))
	}
	c.create("view", "trigger")
	c.exec(fmt.Sprintf(`PRAGMA main.application_id = %d`, queue.ApplicationID))
	c.exec(fmt.Sprintf(`PRAGMA main.user_version = %d`, c.format.UserVersion()))
	return c.err
}

// findFormat reads the damaged file's format from its header or, if that is
// lost, from what else is left of it.
func (c *copier) findFormat() (queue.Format, error) {
	if c.from.HasHeader {
		found, err := queue.ParseFormat(c.from.ApplicationID, c.from.UserVersion)
		found.IsImport = found.IsImport || c.rootOf(queue.ImportTable) != 0
		return found, err
	}
	found := queue.Format{Version: 1, IsImport: c.rootOf(queue.ImportTable) != 0}
	if slices.ContainsFunc(c.objects, func(o schemaObject) bool { return strings.Contains(o.sql, "confirmed_at") }) {
		found.Version = 2
	}
	for record := range c.from.Orphans() {
		if record.ByRowID && len(record.Values) > version1RowColumns {
			found.Version = 2
		}
	}
	return found, nil
}

func (c *copier) exec(query string, args ...any) {
	if c.err == nil {
		c.err = c.to.Exec(query, args...)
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
					made, c.err = define(c.to, definition)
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

// walkIndex visits what is left of an index of the damaged file.
func (c *copier) walkIndex(name string, visit func(sqlitefile.Record)) {
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf(name)}, visit)
}

// damagedTables names the tables that were not wholly readable.
func (c *copier) damagedTables() (names []string) {
	for _, table := range c.damaged {
		names = append(names, table.name)
	}
	return names
}

func (c *copier) copyTables(ctx context.Context) {
	for _, o := range c.objects {
		if c.err != nil || o.kind != "table" || o.isSQLites() {
			continue
		}
		var table tableLayout
		if table, c.err = layoutOf(c.to, o); c.err == nil && !c.copyTable(ctx, table) {
			c.damaged = append(c.damaged, table)
		}
	}
	if len(c.damaged) == 0 {
		return
	}
	// These indexes' entries look like rows of small tables, so their pages are read first.
	c.walkIndex("by_code", func(sqlitefile.Record) {})
	c.walkIndex("by_owner", func(entry sqlitefile.Record) {
		var owner string
		if entry.Scan(&owner, new(int64)) && queue.IsOwner(owner) {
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

// restoreInvariants mends what the package queue takes for granted, and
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
	hasRows, err := c.to.First(`SELECT 1 FROM fresh.`+name, nil, new(int))
	if err != nil || !hasRows {
		return err
	}
	return c.to.Exec(`INSERT INTO main.` + name + ` SELECT * FROM fresh.` + name + ` WHERE NOT EXISTS (SELECT 1 FROM main.` + name + `)`)
}

// keepKeysUnused makes new rows get keys above any that the damaged file gave
// out, so that what refers to a lost or pruned row never refers to a new one.
func (c *copier) keepKeysUnused(highest int64) error {
	c.from.Walk(sqlitefile.Tree{Root: c.rootOf("sqlite_sequence"), ByRowID: true}, func(r sqlitefile.Record) {
		var table string
		var last int64
		if r.Scan(&table, &last) && table == rowsTable {
			highest = max(highest, last)
		}
	})
	c.exec(`DELETE FROM main.sqlite_sequence WHERE name = ?`, rowsTable)
	c.exec(`INSERT INTO main.sqlite_sequence SELECT ?, max(?, coalesce(max(key), 0)) FROM main.queued_events`, rowsTable, highest)
	return c.err
}
