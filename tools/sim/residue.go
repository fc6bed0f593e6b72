package sim

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// mustHide checks the promise of a 204: from then on, no read shows the run's text.
func (w *world) mustHide(run store.Run) {
	for _, target := range []string{runTarget(run, ""), runTarget(run, "/events"), "/v1/review"} {
		if r := w.cloud.inspector()(http.MethodGet, target, ""); bytes.Contains(r.body, []byte(runSecret(run))) {
			w.fail(erasedIsGone, "%v was erased, and GET %s gives %.300s", run, target, r.body)
		}
	}
}

// verifyNowhere searches all that is stored. It must also find the text that
// should be there, which proves that it can see.
func (w *world) verifyNowhere(erasedWithAccount map[*row]bool) {
	places := w.storedText()
	searched := map[string]bool{}
	for _, r := range w.validRows() {
		secret, gone := recordSecret(r), erasedWithAccount[r]
		if r.kind == outbox.Event {
			secret, gone = runSecret(r.run()), gone || w.expires() || slices.Contains(w.operator.erasedRuns, r.run())
		}
		if searched[secret] {
			continue
		}
		searched[secret] = true
		switch i := slices.IndexFunc(places, func(p place) bool { return bytes.Contains(p.text, []byte(secret)) }); {
		case gone && i >= 0:
			w.fail(erasedIsGone, "%s is still in %s", secret, places[i].name)
		case !gone && i < 0:
			w.fail(sentIsHeld, "%s is in no item and no object", secret)
		}
	}
}

type place struct {
	name string
	text []byte
}

func (w *world) storedText() (places []place) {
	for _, item := range w.everyItem(w.cloud.live.items) {
		text := item.Body
		if i := bytes.Index(text, zstdMagic); i >= 0 {
			inflated, _ := codec.Inflate(text[i:]) // An id may hold those four bytes by chance.
			text = append(text, inflated...)
		}
		places = append(places, place{"item " + item.Key.Partition + " " + item.Key.Sort, text})
	}
	names, err := w.cloud.live.archive.List(sound, "", "", 0)
	w.ok(err)
	var zip gzip.Reader
	for _, name := range names {
		text, err := w.cloud.live.archive.Get(sound, name)
		if w.ok(err) && zip.Reset(bytes.NewReader(text)) == nil {
			text, _ = io.ReadAll(&zip) // What can be read of half an object counts too.
		}
		places = append(places, place{"object " + name, text})
	}
	return places
}
