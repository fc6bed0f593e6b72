// Package meters is the console's pages of declared meters and their figures.
package meters

import (
	"embed"

	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files)

// Visit is a request for one of this package's pages.
type Visit struct{ *ui.Visit }
