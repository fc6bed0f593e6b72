package erasure

import (
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/reconcile"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

func TestAnErasuresStageFollowsTheWatermarksAndThenTheClock(t *testing.T) {
	const asked = 1000
	for _, c := range []struct {
		name               string
		lag                janitor.Lag
		firstLook, settled int64
		sinceDerived       time.Duration // Zero if no round in allDerived has ended.
		want               stage
	}{
		{"no look has passed the request", janitor.CloudLag, asked, 0, 0, justAsked},
		{"the first has", janitor.CloudLag, asked + 1, asked, 0, mostlyDerived},
		{"both have", janitor.CloudLag, asked + 1, asked + 1, 0, allDerived},
		{"the index's usual lag is not over", janitor.CloudLag, asked + 1, asked + 1, janitor.CloudLag.Settle - time.Millisecond, allDerived},
		{"it is over", janitor.CloudLag, asked + 1, asked + 1, janitor.CloudLag.Settle, mostlyListed},
		{"its longest is not over", janitor.CloudLag, asked + 1, asked + 1, janitor.CloudLag.Recheck - time.Millisecond, mostlyListed},
		{"it is over too", janitor.CloudLag, asked + 1, asked + 1, janitor.CloudLag.Recheck, allListed},
		{"the only look has not passed it", janitor.LocalLag, asked, asked, 0, justAsked},
		{"it has, and this index never lags", janitor.LocalLag, asked + 1, asked + 1, 0, allListed},
	} {
		p := newPass(c.lag)
		must(t, views.WatermarkFormat.Put(t.Context(), p.Table, reconcile.FirstLookKey(p.Lag), views.Watermark{Through: c.firstLook}, store.Any))
		must(t, views.WatermarkFormat.Put(t.Context(), p.Table, views.SettledKey, views.Watermark{Through: c.settled}, store.Any))
		e := accountErasure{Asked: asked}
		if c.sinceDerived > 0 {
			e.DerivedAt = noon.Add(-c.sinceDerived).UnixMilli()
		}
		if got, err := p.stageOf(t.Context(), e); got != c.want || err != nil {
			t.Errorf("%s: stage %d, %v; want %d", c.name, got, err, c.want)
		}
	}
}

func TestTheFirstReleasesPlaceInARoundMeansNoPartIsDone(t *testing.T) {
	type released struct {
		Asked int64  `cbor:"1,keyasint"`
		Stage int    `cbor:"2,keyasint"`
		Part  int    `cbor:"3,keyasint"`
		After string `cbor:"4,keyasint"`
	}
	key := store.Key{Partition: erasingPartition, Sort: "acme"}
	e, err := accountErasureFormat.Open(codec.Kind[released]{Version: 1}.Item(key, released{1000, 2, 2, "z"}))
	if must(t, err); e.Asked != 1000 || e.Stage != allDerived || len(e.Done) > 0 || e.After != "" {
		t.Errorf("it opens as %+v", e)
	}
}

func TestAPartThatIsAddedDuringAnErasureIsErasedToo(t *testing.T) {
	p := newPass(janitor.LocalLag)
	var e accountErasure
	for _, part := range p.accountParts()[1:] {
		e.Done = append(e.Done, part.name)
	}
	if p.roundEnded(e) {
		t.Fatal("the round counts as ended without one part")
	}
	if must(t, p.continueRound(t.Context(), "acme", &e)); !p.roundEnded(e) || len(e.Done) != len(p.accountParts()) {
		t.Errorf("the parts done are %v", e.Done)
	}
}

func TestAnErasureCoversWhatCameBeforeItOrIsStampedInTheFuture(t *testing.T) {
	step := erasing.Step{Asked: noon, Now: func() time.Time { return noon.Add(time.Hour) }}
	for after, want := range map[time.Duration]bool{0: true, time.Millisecond: false, time.Hour + time.Second: false, 2 * time.Hour: true} {
		if step.Covers(noon.Add(after)) != want {
			t.Errorf("an arrival %v after the request is covered: %t", after, !want)
		}
	}
}

var noon = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

func newPass(lag janitor.Lag) pass {
	d := deps.Deps{Table: memstore.NewTable(), Now: func() time.Time { return noon }}.WithDefaults()
	return passOf(&janitor.Pass{Janitor: &janitor.Janitor{Deps: d, Lag: lag}})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
