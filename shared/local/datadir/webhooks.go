package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const webhooksVersion = 1

type webhooksFile struct {
	Version int          `json:"version"`
	Types   notice.Types `json:"types"`
}

func (d Dir) webhooksPath() string { return d.path("webhooks.json") }

// NoticeTypes returns the types of webhook that the folder's server sends. The
// commands that derive runs need them too, whatever their own environment says:
// a summary that they changed without a notice would never be announced.
func (d Dir) NoticeTypes() (notice.Types, error) {
	text, err := readText(d.webhooksPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file webhooksFile
	if err = json.Unmarshal(text, &file); file.Version > webhooksVersion {
		err = fmt.Errorf("%w: it has format %d, and this version reads up to %d", store.ErrNewerFormat, file.Version, webhooksVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s, which `counterfoil serve` writes again when it starts: %w", d.webhooksPath(), err)
	}
	return file.Types, nil
}

// SaveNoticeTypes makes the folder remember types. With webhooks off it has no such file.
func (d Dir) SaveNoticeTypes(types notice.Types) error {
	if !types.On() {
		if err := os.Remove(d.webhooksPath()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	text, _ := json.Marshal(webhooksFile{webhooksVersion, types}) // Numbers and strings always encode.
	return embedded.WriteFile(d.webhooksPath(), append(text, '\n'))
}
