package ui

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"sync"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

//go:embed assets
var assetFiles embed.FS

// baseStyle is linked before the other style sheets, which build on it.
const baseStyle = "base.css"

// assetIndex is what a page needs to link to the assets.
type assetIndex struct {
	styles  []string // The names of the style sheets, base.css first.
	version string   // Of the assets, so that browsers may keep them for ever.
}

var assets = sync.OnceValue(func() assetIndex {
	index, sum := assetIndex{styles: []string{baseStyle}}, sha256.New()
	names, _ := fs.Glob(assetFiles, "assets/*") // The pattern is valid.
	for _, name := range names {
		data, _ := assetFiles.ReadFile(name) // It was just listed.
		sum.Write(data)
		if name := path.Base(name); path.Ext(name) == ".css" && name != baseStyle {
			index.styles = append(index.styles, name)
		}
	}
	index.version = hex.EncodeToString(sum.Sum(nil)[:6])
	return index
})

func (v *Visit) Asset() error {
	name := v.R.PathValue("name")
	data, err := assetFiles.ReadFile("assets/" + name)
	if err != nil {
		return apierr.NotFound("there is no file %.200q", name)
	}
	if v.R.PathValue("version") == assets().version {
		v.W.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	v.Send(http.StatusOK, mime.TypeByExtension(path.Ext(name)), data)
	return nil
}
