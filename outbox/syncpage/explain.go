package syncpage

import (
	"cmp"
	"strings"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// explanation is an error in words for the person at the till. The service's
// own message is shown beneath it.
type explanation struct {
	Problem string `json:"problem"`
	Advice  string `json:"advice"`
}

const (
	codeDamagedRow    = "damaged_row"
	codeInvalidRecord = "invalid_record"
	correctIt         = "Correct it and send it again."
	tellOperator      = "If this goes on, tell whoever runs the server."
	checkAddress      = "Have the server's address checked in this device's settings."
	signInAgain       = "Sign in to the app again."
)

// uploadFailures explain the failures of a whole upload, after which the uploader tries again by itself.
var uploadFailures = map[string]explanation{
	policy.CodeNoReply: {"The server could not be reached.", "Check the connection."},
	policy.CodeForeignReply: {"Something other than the server answered.",
		"This network may want you to sign in, or may be blocking the server, or the server's address may be wrong."},
	policy.CodeBusy:           {"The server is getting too many requests.", tellOperator},
	policy.CodeGateway:        {"The server is not working at the moment.", tellOperator},
	policy.CodeNotNamed:       {"The server answered, but did not confirm what was sent.", tellOperator},
	policy.CodeRetry:          {"The server could not store anything just now.", tellOperator},
	wire.CodeUnavailable:      {"The server is not working at the moment.", tellOperator},
	wire.CodeTimeout:          {"The upload was too slow to finish.", "Check the connection."},
	wire.CodeDamaged:          {"The server cannot read some of its own data.", "Tell whoever runs the server."},
	wire.CodeUnauthorized:     {"The server did not accept this device's sign-in.", ""}, // The advice depends on the app.
	wire.CodeWrongOwner:       {"This device is signed in to another account or branch than the one that recorded this.", ""},
	wire.CodeForbidden:        {"This device's sign-in is not allowed to send this.", "Ask whoever runs the server for one that is."},
	wire.CodeBlocked:          {"This device is blocked.", "Ask the owner to lift the block."},
	wire.CodeNotFound:         {"The server does not know the address that this device sends to.", checkAddress},
	wire.CodeUnknownKind:      {"The server does not know this kind of record yet.", "Ask whoever runs the server to declare it."},
	wire.CodeMethodNotAllowed: {"The server takes no uploads at the address that this device sends to.", checkAddress},
	wire.CodeBadRequest:       {"The server could not read the upload.", "Tell whoever runs the server."},
}

// rejections explain what is wrong with one row, which stays stuck until a person acts.
var rejections = map[string]explanation{
	wire.CodeTooLarge: {"This is too large to upload.", "Shorten it and send it again."},
	"entry_too_large": {"This is too large to upload.", "Shorten it and send it again."},
	wire.CodeConflict: {"The server holds something different under the same number.",
		"Its message below says what differs. If they are two separate things, correct this one to give it a new number. " +
			"If they are the same, treat this one as sent."},
	"unknown_product":  {"The server does not know this product.", "Add the product to the catalogue and press Retry, or correct the product code."},
	"void_not_allowed": {"A till cannot void a stock movement.", "Ask the owner to void it, and discard this one."},
	"invalid_time":     {"The server cannot read the date and time.", correctIt},
	"invalid_total":    {"The server cannot read the total.", correctIt},
	"invalid_quantity": {"The server cannot read the quantity.", correctIt},
	"invalid_reason":   {"The server does not know this reason for moving stock.", correctIt},
	codeInvalidRecord:  {"Part of this breaks the rules for its kind.", "The message below names the field. " + correctIt},
	"lost_by_service":  {"The server confirmed this, and then lost it several times.", "Tell whoever runs the server, and then press Retry."},
	codeDamagedRow:     {"This was damaged in the device's storage.", "Correct it from a receipt or another record, or discard it."},
}

// explainRow says why a row is not sent, or what is known of one that a person discarded.
func (p page) explainRow(row outbox.Row) explanation {
	switch {
	case row.State == outbox.Discarded && !row.SentAt.IsZero():
		return explanation{"The server has this all the same.", "It confirmed it after it was discarded. If it must not count, tell the owner."}
	case row.State == outbox.Discarded && row.MayBeHeld:
		return explanation{"The server may have this all the same.", "An earlier attempt may have reached it. If it must not count, ask the owner to check."}
	case row.Code == "" || row.State != outbox.Stuck && row.State != outbox.Pending:
		return explanation{}
	case row.Detail == policy.Rejected:
		return explainRejection(row.Code)
	}
	e := p.explainFailure(row.Code)
	e.Advice = strings.TrimSpace(e.Advice + " It is safe on this device, which keeps trying by itself.")
	return e
}

func explainRejection(code string) explanation {
	if e, known := rejections[code]; known {
		return e
	}
	if strings.HasPrefix(code, "invalid_") {
		return explanation{"Part of this is missing or not valid.", correctIt}
	}
	// A newer server may have codes of its own.
	return explanation{"The server refused this.", "Mend the cause below and press Retry, or correct it."}
}

func (p page) explainFailure(code string) explanation {
	e := cmp.Or(uploadFailures[code], explanation{"The server could not take the upload.", tellOperator})
	if code == wire.CodeUnauthorized || code == wire.CodeWrongOwner {
		e.Advice = cmp.Or(p.TokenAdvice, signInAgain)
	}
	return e
}
