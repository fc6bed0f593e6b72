// Package examples holds catalog files to copy from. The demo applies them.
package examples

import "embed"

// Catalogs has each file, as `counterfoil apply` reads it.
//
//go:embed *.yaml
var Catalogs embed.FS
