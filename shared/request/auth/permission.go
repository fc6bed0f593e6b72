package auth

// Permission is who may do something, for the API and the console alike.
type Permission struct {
	Granted func(Principal) bool
	Roles   string // Those that have it, for a refusal to name.
}

// The permissions.
var (
	Upload     = Permission{Principal.uploads, "device, owner or admin"}
	Read       = Permission{Principal.Reads, "owner, auditor or admin"}
	Manage     = Permission{Principal.Manages, "owner or admin"}
	Audit      = Permission{Principal.SeesAll, "auditor or admin"}
	Administer = Permission{Principal.Administers, "admin"}

	Renew = Permission{func(p Principal) bool { return p.Paired }, "a paired device"}
	// ReadLists is for the lists of products and of kinds, which a device may read too.
	ReadLists = Permission{func(p Principal) bool { return p.uploads() || p.Reads() }, "device, owner, auditor or admin"}
)
