package wire

// WhoAmIPath is the route that answers a GET with an Identity.
const WhoAmIPath = "/v1/whoami"

// Identity is whose token a request has.
type Identity struct {
	Account string `json:"account"`
	Branch  string `json:"branch"`
	Subject string `json:"sub"`
	Role    string `json:"role"`
	// Owner is the value of OwnerHeader for the account and branch.
	Owner string `json:"owner"`
}
