// Package devices is the console's pages of devices, their pairing and their blocks.
package devices

import (
	"embed"

	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

//go:embed templates
var files embed.FS

var templates = ui.NewTemplates(files)

// Visit is a request for one of this package's pages.
type Visit struct{ *ui.Visit }
