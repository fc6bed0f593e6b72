// Package signin signs people in and out, with a pasted token or through a provider.
package signin

import (
	"embed"

	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files)

// Visit is a request for one of this package's pages.
type Visit struct{ *ui.Visit }
