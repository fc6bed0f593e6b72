package datadir

import "cmp"

// EarlierSecrets counts a folder's secrets that no longer sign.
type EarlierSecrets struct {
	Trusted   int `json:"trusted"`
	Withdrawn int `json:"withdrawn"`
	// WasGiven is true if the secret that a rotation has just replaced came from COUNTERFOIL_JWT_SECRET.
	WasGiven bool `json:"wasGiven,omitempty"`
}

// RotateSecret makes a new secret sign. The earlier ones stay trusted, unless withdraw is set.
func (d Dir) RotateSecret(withdraw bool) (earlier EarlierSecrets, err error) {
	err = d.changeHistory(func(h *secretHistory) error {
		last, secret := h.signer(), newSecret()
		wasGiven := last != nil && last.Value == ""
		if last != nil {
			last.Standing = trusted
		}
		h.Secrets = append(h.Secrets, &knownSecret{hashOf(secret), signs, secret})
		if withdraw {
			h.withdrawEarlier()
		}
		earlier = h.earlier()
		earlier.WasGiven = wasGiven
		return nil
	})
	return earlier, err
}

// WithdrawSecrets withdraws every secret but the one that signs.
func (d Dir) WithdrawSecrets() (earlier EarlierSecrets, err error) {
	err = d.changeHistory(func(h *secretHistory) error {
		h.withdrawEarlier()
		earlier = h.earlier()
		return nil
	})
	return earlier, err
}

func (h *secretHistory) withdrawEarlier() {
	for _, k := range h.Secrets {
		if k.Standing != signs {
			k.end(withdrawn)
		}
	}
}

func (h *secretHistory) earlier() EarlierSecrets {
	counts := map[standing]int{}
	for _, k := range h.Secrets {
		counts[k.Standing]++
	}
	return EarlierSecrets{Trusted: counts[trusted], Withdrawn: counts[withdrawn]}
}

// CarrySecretsFrom brings a restored folder's secrets up to date with those of the
// folder that it replaces. What either has withdrawn is withdrawn. The later
// history decides the rest, and a secret in use that only the other knows stays trusted.
func (d Dir) CarrySecretsFrom(old Dir) error {
	later, err := d.history()
	earlier, oldErr := old.history()
	if err = cmp.Or(err, oldErr); err != nil || len(earlier.Secrets) == 0 {
		return err
	}
	if signer := later.signer(); signer == nil || earlier.find(signer.Hash) != nil {
		later, earlier = earlier, later
	} else if given := earlier.signer(); given != nil && given.Value == "" && later.find(given.Hash) == nil {
		// A new server was given a secret that the backup never had. It replaces the backup's, as it would at a start.
		later, earlier = earlier, later
		for _, k := range earlier.Secrets {
			if k.Standing != withdrawn {
				k.end(replaced)
			}
		}
	}
	for _, k := range earlier.Secrets {
		known := later.find(k.Hash)
		switch {
		case known == nil && k.Standing == signs:
			later.Secrets = append(later.Secrets, &knownSecret{k.Hash, trusted, k.Value})
		case known == nil:
			later.Secrets = append(later.Secrets, k)
		case k.Standing == withdrawn:
			known.end(withdrawn)
		}
	}
	return d.saveHistory(later)
}
