package notice

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Type is the `type` of a webhook's body.
type Type string

// The types.
const (
	RunFinished      Type = "run.finished"
	RunFlagged       Type = "run.flagged"
	SaleReceived     Type = "sale.received"
	SaleVoided       Type = "sale.voided"
	MovementReceived Type = "movement.received"
	MovementVoided   Type = "movement.voided"
	RecordReceived   Type = "record.received" // Of a declared kind.
	RecordVoided     Type = "record.voided"
	DeviceStuck      Type = "device.stuck"
	MonthFinal       Type = "month.final"

	// Test is sent only when an admin asks for it, whatever types are chosen.
	Test Type = "webhook.test"
)

// Types lists the types that a deployment sends. Empty means that webhooks are off.
type Types []Type

// AllTypes returns every type that a deployment can choose.
func AllTypes() Types {
	return Types{RunFinished, RunFlagged, SaleReceived, SaleVoided, MovementReceived, MovementVoided, RecordReceived, RecordVoided, DeviceStuck, MonthFinal}
}

// ParseTypes reads names with commas or spaces between them. No names means all types.
func ParseTypes(list string) (Types, error) {
	var types Types
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		t := Type(strings.ToLower(name))
		if !AllTypes().Has(t) {
			return nil, fmt.Errorf("%q is not one of %s", name, AllTypes())
		}
		if !types.Has(t) {
			types = append(types, t)
		}
	}
	if len(types) == 0 {
		return AllTypes(), nil
	}
	return types, nil
}

// On reports whether webhooks are on.
func (ts Types) On() bool { return len(ts) > 0 }

// Has reports whether notices of a type are written.
func (ts Types) Has(t Type) bool { return slices.Contains(ts, t) }

// String returns the list in the form that ParseTypes reads.
func (ts Types) String() string {
	names := make([]string, len(ts))
	for i, t := range ts {
		names[i] = string(t)
	}
	return strings.Join(names, ", ")
}
