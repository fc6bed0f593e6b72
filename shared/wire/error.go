package wire

// ErrorReply is the body of a request that failed as a whole.
type ErrorReply struct {
	Error Problem `json:"error"`
}

// Problem is a stable code for programs and a message for people.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// The codes of a request that failed as a whole.
const (
	CodeBadRequest       = "bad_request"        // 400
	CodeUnauthorized     = "unauthorized"       // 401
	CodeForbidden        = "forbidden"          // 403
	CodeWrongOwner       = "wrong_owner"        // 403
	CodeBlocked          = "blocked"            // 403
	CodeNotFound         = "not_found"          // 404
	CodeUnknownKind      = "unknown_kind"       // 404
	CodeMethodNotAllowed = "method_not_allowed" // 405
	CodeTimeout          = "timeout"            // 408
	CodeTaken            = "taken"              // 409
	CodePairingOff       = "pairing_off"        // 409
	CodeTooLarge         = "too_large"          // 413
	CodeUnavailable      = "unavailable"        // 503
	CodeDamaged          = "damaged_data"       // 503
)

// CodeConflict rejects an entry whose key is held with other content.
const CodeConflict = "conflict"

// The codes that a device gives to failures which the service did not name. They come back in its reports.
const (
	CodeNoReply      = "no_reply"
	CodeForeignReply = "foreign_reply"
	CodeNotNamed     = "not_named"
	CodeRetry        = "retry"
	CodeBusy         = "busy"          // A proxy's 429.
	CodeGateway      = "gateway_error" // A proxy's 5xx.
)
