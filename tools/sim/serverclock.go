package sim

import (
	"slices"
	"time"
)

// confirmClockAfter stands for serve's hour. Each pass confirms the reading of the one before.
const confirmClockAfter = janitorEvery - 30*time.Second

// isServe reports whether the schedule has the settings of serve, and not those of AWS.
func (s *schedule) isServe() bool { return s.lag.Recheck == 0 }

// expires reports whether every payload is due to expire before the schedule ends.
func (s *schedule) expires() bool { return s.retention.Keep > 0 && s.retention.Keep < storm }

// planServerClock gives most schedules of serve one jump of the server's clock.
// A jump ahead covers a pass of the janitor, and ends before the next could
// confirm it. A jump back may last for any time.
func (s *schedule) planServerClock() {
	d := newDice(s.seed, 40)
	// Which rows an account's erasure takes is judged by arrival times, which a jump makes meaningless.
	erasesAccount := slices.ContainsFunc(s.transitions, func(t Transition) bool { return t.Condition == accountErased })
	if !s.isServe() || erasesAccount || !d.chance(0.7) {
		return
	}
	s.retention.Keep = day // No payload is due to expire, unless a wrong clock is believed.
	t := Transition{Condition: serverClockJumped, device: theService}
	if d.chance(0.5) {
		pass := (janitorEvery + d.upTo(storm-2*janitorEvery)).Truncate(janitorEvery)
		t.At, t.For = pass-d.upTo(time.Minute), 2*time.Minute
		t.jump = pick(d, 90*time.Second, 2*time.Hour, 4*day, 45*day, 3650*day)
	} else {
		t.At, t.For = d.upTo(storm), d.upTo(storm/2)
		t.jump = -pick(d, 20*time.Second, 90*time.Second, 10*time.Minute, 12*time.Hour)
	}
	s.add(t)
}

// clock is what the server's clock shows.
func (c *cloud) clock() time.Time {
	e := c.active[serverClockJumped]
	if e == nil {
		return c.now()
	}
	c.met[serverClockJumped]++
	shown := c.now().Add(e.jump)
	c.trueTimes[shown.UnixMilli()] = c.now()
	return shown
}

// trueTime returns when the server's clock showed a time.
func (c *cloud) trueTime(shown time.Time) time.Time {
	if at, wasWrong := c.trueTimes[shown.UnixMilli()]; wasWrong {
		return at
	}
	return shown
}
