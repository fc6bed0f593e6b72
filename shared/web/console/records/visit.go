// Package records is the console's pages that list, show and void records of every kind.
package records

import (
	"embed"

	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files)

// Visit is a request for one of this package's pages.
type Visit struct{ *ui.Visit }
