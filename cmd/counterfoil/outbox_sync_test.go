package main

import (
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

func TestABlockedDeviceIsNotToldToMendItsToken(t *testing.T) {
	said := describeHold(outbox.Hold{Refused: true, Code: "blocked", Message: "this device is blocked"})
	if strings.Contains(said, "token") || !strings.Contains(said, "this device is blocked") {
		t.Errorf("it says %q", said)
	}
}
