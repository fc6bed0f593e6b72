// Package usage is the console's pages of monthly usage, for one account and for all.
package usage

import (
	"embed"

	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files)

// Visit is a request for one of this package's pages.
type Visit struct{ *ui.Visit }
