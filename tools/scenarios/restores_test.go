package scenarios

import (
	"slices"
	"testing"
)

func TestEventsThatARestoreLostAreSentAgain(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(events(1, 2)), counts{Sent: 2})
	restore := w.service.backUp()
	w.expect(w.device.send(events(3, 4)), counts{Sent: 4})
	restore()
	w.expect(w.device.send(events(5, 5)), counts{Sent: 5})
	w.service.holds(events(1, 5))
}

func TestACommandWithNothingToSendNoticesARestore(t *testing.T) {
	w := newWorld(t)
	w.expect(w.device.send(sales(1, 1)), counts{Sent: 1})
	restore := w.service.backUp()
	w.expect(w.device.send(sales(2, 3)), counts{Sent: 3})
	restore()
	w.expect(w.device.sync(), counts{Sent: 3})
	w.service.holds(sales(1, 3))
}

func TestRestoringOneBackupAndThenANewerOneLosesNothing(t *testing.T) {
	w := newWorld(t)
	restoreFirst := w.service.backUp()
	w.expect(w.device.send(sales(1, 5)), counts{Sent: 5})
	restoreSecond := w.service.backUp()
	restoreFirst()
	w.expect(w.device.send(sales(6, 25)), counts{Sent: 25})
	restoreSecond()
	w.expect(w.device.send(sales(26, 26)), counts{Sent: 26})
	w.service.holds(sales(1, 26))
}

func TestAnotherSenderOfTheLastRowDoesNotHideARestore(t *testing.T) {
	w := newWorld(t)
	restore := w.service.backUp()
	w.expect(w.device.send(sales(1, 50)), counts{Sent: 50})
	restore()
	other := *w.device
	other.folder = t.TempDir()
	w.expect(other.send(sales(50, 50)), counts{Sent: 1})
	w.expect(w.device.send(sales(51, 51)), counts{Sent: 51})
	w.service.holds(sales(1, 51))
}

// upheaval takes backups at random requests, and restores each once, in random
// order, at random later requests. One in five replies is lost meanwhile.
type upheaval struct {
	*world
	dice *dice
	// every is the mean number of requests between two backups or restores.
	every  int
	toTake int
	taken  []func()
	// busy is held while the service is stopped, since requests may overlap.
	busy chan struct{}
}

const backupsInAnUpheaval = 5

func startUpheaval(w *world, every int) *upheaval {
	u := &upheaval{world: w, dice: newDice(), every: every, toTake: backupsInAnUpheaval, busy: make(chan struct{}, 1)}
	lossy := u.dice.oneOf(loseReply, honest, honest, honest, honest)
	w.proxy.set(func(e *exchange) {
		u.busy <- struct{}{}
		defer func() { <-u.busy }()
		if u.dice.roll(u.every) > 0 {
			lossy(e)
			return
		}
		// The request is stored, and its reply goes down with the service.
		e.askService()
		u.strike()
		loseRequest(e)
	})
	return u
}

// strike takes the next backup or restores one, and reports whether there was either to do.
func (u *upheaval) strike() bool {
	switch {
	case u.toTake > 0 && (len(u.taken) < 2 || u.dice.roll(3) > 0):
		u.Log("backup")
		u.toTake--
		u.taken = append(u.taken, u.service.backUp())
	case len(u.taken) > 0:
		i := u.dice.roll(len(u.taken))
		u.Logf("restore of backup %d of the %d that are left", i+1, len(u.taken))
		u.taken[i]()
		u.taken = slices.Delete(u.taken, i, i+1)
	default:
		return false
	}
	return true
}

// deliver runs the client on an input, if there is one, until no row is left.
func (u *upheaval) deliver(kind kind, input string) counts {
	u.Helper()
	const mostRuns = 100
	for range mostRuns {
		got := u.device.run(u.Context(), kind, input)
		if got.status == exitDone {
			return got.counts
		}
		if got.status != exitRowsLeft {
			u.Fatalf("exit status %d (-seed %d)\n%s", got.status, *seed, got.stderr)
		}
		input = ""
	}
	u.Fatalf("rows are left after %d runs (-seed %d)", mostRuns, *seed)
	return counts{}
}

// end makes the strikes that are left, and lets the client repair them all.
func (u *upheaval) end() counts {
	u.Helper()
	u.busy <- struct{}{}
	for u.strike() {
	}
	<-u.busy
	u.proxy.set(honest)
	return u.deliver(kind{}, "")
}

func TestBackupsRestoredInAnyOrderThroughLostRepliesLoseNothing(t *testing.T) {
	w := newWorld(t)
	u := startUpheaval(w, 3)
	all := []rows{events(1, 700), sales(1, 500), movements(1, 500)}
	for _, rows := range all {
		u.deliver(rows.kind, w.device.write(rows))
	}
	if got, want := u.end(), (counts{Sent: 1700}); got != want {
		t.Errorf("got %+v, want %+v (-seed %d)", got, want, *seed)
	}
	for _, rows := range all {
		w.service.holds(rows)
	}
}
