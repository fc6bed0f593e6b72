package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// inspectionKind is declared in examples/inspections.yaml.
	inspectionKind outbox.Kind = "inspection"
	// pastInspections were made with no signal, four hours apart.
	pastInspections = 40
	// mistypedInspection is the one whose temperature lacks its decimal point.
	mistypedInspection = pastInspections - 2
	warmestAllowed     = 5.0
)

var sites = []string{"Dairy fridge", "Meat counter", "Cold store", "Delivery van"}

type inspection struct {
	LocalID    string  `json:"local_id"`
	OccurredAt string  `json:"occurred_at"`
	Site       string  `json:"site"`
	Passed     bool    `json:"passed"`
	Celsius    float64 `json:"celsius"`
	Remarks    string  `json:"remarks,omitempty"`
}

// inspect has a tablet send a week of inspections. The schema refuses one, which is parked while the rest go.
func (d *demo) inspect(ctx context.Context, tablet *device) error {
	dice := newDice(7)
	for n := 1; n <= pastInspections; n++ {
		made := newInspection(dice, n, time.Now().Add(-time.Duration(pastInspections-n)*4*time.Hour))
		if err := tablet.box.Add(ctx, inspectionKind, encode(made)); err != nil {
			return err
		}
	}
	if _, err := tablet.uploader.Sync(ctx); err != nil {
		return err
	}
	parked, err := d.awaitRejection(ctx, tablet)
	if err != nil {
		return err
	}
	d.narrator.Printf("Inspection %s is parked on the tablet: %s", parked.ID, parked.Error)
	d.narrator.Printf("The other inspections are at %[1]s/records?kind=%[2]s, and the example catalogs' meters at %[1]s/meters", d.url, inspectionKind)
	return tablet.uploader.Run(ctx)
}

func newInspection(dice *rand.Rand, n int, at time.Time) inspection {
	made := inspection{
		LocalID: outbox.NewLocalID(fmt.Sprintf("I-%03d", n)), OccurredAt: wire.FormatTime(at),
		Site: sites[n%len(sites)], Celsius: float64(10+dice.IntN(48)) / 10,
	}
	if made.Passed = made.Celsius <= warmestAllowed; !made.Passed {
		made.Remarks = "Too warm; the door was left open"
	}
	if n == mistypedInspection {
		made.Celsius = 425
	}
	return made
}

// awaitRejection returns a row of a device once the service has rejected one.
func (d *demo) awaitRejection(ctx context.Context, v *device) (rejected outbox.Row, err error) {
	err = d.await(ctx, func() (bool, error) {
		stuck, err := v.box.List(ctx, outbox.Filter{State: outbox.Stuck})
		for _, row := range stuck {
			if row.Detail == policy.Rejected {
				rejected = row
				return true, err
			}
		}
		return false, err
	})
	return rejected, err
}
