package outbox

import (
	"fmt"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// An import is an outbox whose events go to the import route. That is a property
// of the whole file, and is fixed when the file is made, so no process can have
// opened it as an ordinary outbox.

var (
	errNotImport     = fmt.Errorf("an import into an ordinary outbox is %w; give the import a new file", ErrNotAllowed)
	errImportsEvents = fmt.Errorf("a record in an import is %w: only events are imported", ErrNotAllowed)
)

// IsImport reports whether the file was made with [Options.Import].
func (o *Outbox) IsImport() bool { return o.isImport }

// pathFor returns the route that a batch goes to.
func (o *Outbox) pathFor(b *batch) string {
	if o.isImport {
		return wire.ImportPath
	}
	return b.kind().route().path
}
