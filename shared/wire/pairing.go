package wire

// Routes by which a device gets a token, and keeps it fresh.
const (
	PairPath  = "/v1/devices:pair" // It needs no token.
	RenewPath = "/v1/devices:renew"
)

// PairRequest is the body for PairPath.
type PairRequest struct {
	Code string `json:"code"`
	// DeviceID lets the same device repeat the request, in case the reply was lost.
	DeviceID string `json:"deviceId"`
}

// Paired is the reply of PairPath and of RenewPath.
type Paired struct {
	Token   string `json:"token"`
	Account string `json:"account"`
	Branch  string `json:"branch"`
	Subject string `json:"sub"`
}
