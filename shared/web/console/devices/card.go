package devices

import (
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// deviceCard is one device as a page shows it.
type deviceCard struct {
	devices.Device
	Badge      deviceBadge
	Href       string // To the devices of its account.
	LastReport ui.Moment
	ReportAge  string
	UnsentAge  string // Of the oldest unsent row. It is empty if that is not known.
	ClockOff   string // Such as "2 h behind". It is empty if the clock is about right.
	Causes     []stuckCause
	// ForgetAction is set for those who may forget the device.
	ForgetAction string
	// Sent and BlockLink are empty for a token with no sub, and BlockLink also for those who may not block.
	Sent, BlockLink string
	// The rest is known only in one account's list.
	Blocks     []blockRow       // Those of its sub.
	SharedWith []devices.Device // Some of the others that report with its sub.
	Sharers    int
}

type deviceBadge struct{ Label, Class string }

var stateBadges = map[devices.State]deviceBadge{
	devices.Stuck:  {"Stuck", "failed"},
	devices.Silent: {"Silent", "waiting"},
	devices.OK:     {"OK", "succeeded"},
}

type stuckCause struct {
	wire.StuckReason
	Words string
}

func (v Visit) deviceCards(listed []devices.Device) []deviceCard {
	cards := make([]deviceCard, len(listed))
	for i, d := range listed {
		card := deviceCard{
			Device: d, Badge: stateBadges[d.State], Href: v.LinkTo(d.Account, "/devices"),
			LastReport: v.Moment(d.Seen), ReportAge: v.ageOf(d.Seen), ClockOff: ui.ClockOff(d),
		}
		if unsent := d.Backlog(); unsent.Oldest != nil && unsent.Count > 0 {
			card.UnsentAge = v.ageOf(d.ByServiceClock(*unsent.Oldest))
		}
		for _, reason := range d.Reasons {
			card.Causes = append(card.Causes, stuckCause{reason, stuckWords(reason.Code)})
		}
		if v.Who.Manages() {
			card.ForgetAction = v.LinkTo(d.Account, "/devices/forget", "id", d.DeviceID, "back", v.Here())
		}
		if d.Subject != "" {
			card.Sent = v.SentLink(d.Account, d.Subject)
		}
		if d.Subject != "" && v.Who.Manages() {
			card.BlockLink = v.LinkTo(d.Account, "/blocks/add", "sub", d.Subject, "back", v.Here())
		}
		cards[i] = card
	}
	return cards
}

// maxSharersNamed bounds a card, since a whole chain may use one token.
const maxSharersNamed = 10

// addAccess says whether a device is blocked, and which others a block of it would stop.
func (card *deviceCard) addAccess(fleet []devices.Device, blocks []blockRow) {
	if card.Subject == "" {
		return
	}
	others := slices.DeleteFunc(sharing(fleet, card.Subject), func(d devices.Device) bool { return d.DeviceID == card.DeviceID })
	card.SharedWith, card.Sharers = ui.FirstOf(others, maxSharersNamed), len(others)
	card.Blocks = slices.DeleteFunc(slices.Clone(blocks), func(b blockRow) bool { return b.Subject != card.Subject })
	if len(card.Blocks) > 0 {
		card.Badge, card.BlockLink = deviceBadge{"Blocked", "failed"}, ""
	}
}

// ageOf says how long ago something was, to the minute.
func (v Visit) ageOf(t time.Time) string {
	minutes := (v.Now().UnixMilli() - t.UnixMilli()) / time.Minute.Milliseconds()
	if minutes < 1 {
		return "under a minute"
	}
	return ui.Span(minutes * time.Minute.Milliseconds())
}

// wordsByCode says why rows are stuck, for someone in the office. The sync page
// has its own words, for the person who holds the device.
var wordsByCode = map[string]string{
	wire.CodeNoReply:      "The device could not reach the service.",
	wire.CodeForeignReply: "Something other than the service answered, such as a Wi-Fi sign-in page.",
	wire.CodeNotNamed:     "The service answered without confirming them.",
	wire.CodeRetry:        "The service was too busy to store them.",
	wire.CodeUnavailable:  "The service was not working.",
	wire.CodeTimeout:      "The connection was too slow for the upload to finish.",
	wire.CodeDamaged:      "The service cannot read some of its own data.",
	wire.CodeUnauthorized: "The device’s sign-in was not accepted.",
	wire.CodeWrongOwner:   "They belong to another account or branch than the one signed in.",
	wire.CodeForbidden:    "The device’s sign-in may not upload.",
	wire.CodeBlocked:      "The device was blocked.",
	wire.CodeNotFound:     "The device sends to an address that the service does not have.",
	wire.CodeBadRequest:   "The service could not read the upload.",
	wire.CodeTooLarge:     "Too large to upload.",
	wire.CodeConflict:     "The service holds something different under the same number.",
	"busy":                "A gateway in front of the service was turning requests away.",
	"gateway_error":       "A gateway in front of the service could not reach it.",
	"entry_too_large":     "Too large to upload.",
	"unknown_product":     "The product is not in the catalogue. Add it, then press Retry on the device.",
	"void_not_allowed":    "A till tried to void a stock movement, which only the owner can.",
	"invalid_time":        "The date and time cannot be read.",
	"invalid_total":       "The receipt’s total is missing or not a number.",
	"invalid_quantity":    "The quantity is missing or not a number.",
	"invalid_reason":      "The reason for moving stock is not a known one.",
	wire.CodeUnknownKind:  "Their kind of record is not declared. They go by themselves once an admin has declared it.",
	"invalid_record":      "A field breaks the schema of their kind. The device’s sync page names it.",
	"damaged_row":         "Damaged in the device’s storage.",
	"damaged_file":        "The device’s storage is damaged, so more rows may be missing than it can count.",
}

func stuckWords(code string) string {
	if words, known := wordsByCode[code]; known {
		return words
	}
	if strings.HasPrefix(code, "invalid_") {
		return "A field is missing or not valid."
	}
	return "The device’s sync page has the cause."
}
