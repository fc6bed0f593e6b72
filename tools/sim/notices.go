package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/store"
)

// announcement is what a webhook tells, without what can differ between its tries.
type announcement struct{ kind, account, branch, subject, rule string }

func (a announcement) String() string {
	return fmt.Sprintf("%s %s/%s/%s %s", a.kind, a.account, a.branch, a.subject, a.rule)
}

// between is how many distinct webhook-ids an announcement may have.
type between struct{ least, most int }

// plainNotices is the webhooks that the contract asks for, from the rows that were queued.
type plainNotices map[announcement]between

// orderedRules can flag a run that a later event clears, or by text that is
// erased later, so the rows alone do not say whether they ever did.
var orderedRules = []string{"high_failure_share", "repeated_node", "inhuman_pace", "denied_target", "events_after_finish", "clock_backwards"}

func flagOf(run store.Run, rule string) announcement {
	return announcement{kind: "run.flagged", account: run.Account, subject: run.ID, rule: rule}
}

func (p plainNotices) addRun(run store.Run, rows []*row) {
	steps, finishes := 0, 0
	for _, r := range rows {
		switch r.eventType {
		case "NodeFinished", "NodeFailed":
			steps++
		case "RunFinished":
			finishes++
		}
	}
	// Each later finish is announced only if it changes the outcome, which depends on the order of arrival.
	p[announcement{kind: "run.finished", account: run.Account, subject: run.ID}] = between{min(finishes, 1), finishes}
	if steps > int(rules.MaxSteps) {
		p[flagOf(run, "too_many_steps")] = between{1, 1}
	}
	for _, rule := range orderedRules {
		p[flagOf(run, rule)] = between{0, 1}
	}
}

func (p plainNotices) addRecord(r *row, erased bool) {
	p[recordAnnouncement(r, "received")] = between{1, 1}
	if void := recordAnnouncement(r, "voided"); r.voided && erased {
		p[void] = between{0, 1} // The erasure may have come first.
	} else if r.voided {
		p[void] = between{1, 1}
	}
}

// allowForRestores allows for rows that a replaced table held. It may have announced
// one that never came back, or lost the notice of one that came back only as erased.
func (p plainNotices) allowForRestores(w *world, erased map[*row]bool) {
	for _, r := range w.rows {
		switch {
		case !w.restores || r.rejection == "" && !erased[r]:
		case r.kind != outbox.Event:
			p[recordAnnouncement(r, "received")], p[recordAnnouncement(r, "voided")] = between{0, 1}, between{0, 1}
		case r.rejection != "":
			finished := announcement{kind: "run.finished", account: r.account, subject: r.runID}
			p[finished] = between{p[finished].least, p[finished].most + 1}
			p[flagOf(r.run(), "too_many_steps")] = between{p[flagOf(r.run(), "too_many_steps")].least, 1}
		}
	}
}

func recordAnnouncement(r *row, what string) announcement {
	kind := map[outbox.Kind]string{outbox.Sale: "sale", outbox.StockMovement: "movement", form: "record"}[r.kind]
	return announcement{kind: kind + "." + what, account: r.account, branch: r.branch, subject: r.id}
}

// verifyNotices compares what the receiver has handled with a plain count.
func (w *world) verifyNotices(erased map[*row]bool) {
	if !w.webhooks.Types.On() {
		return
	}
	want := plainNotices{{kind: "month.final", subject: w.endedMonth()}: {1, 1}}
	for _, run := range w.runs {
		want.addRun(run, slices.DeleteFunc(w.validRows(), func(r *row) bool { return r.kind != outbox.Event || r.run() != run }))
		for _, rule := range w.standingFlags(run) {
			want[flagOf(run, rule)] = between{1, want[flagOf(run, rule)].most}
		}
	}
	for _, r := range w.validRows() {
		if r.kind != outbox.Event {
			want.addRecord(r, erased[r])
		}
	}
	want.allowForRestores(w, erased)
	got := map[announcement]int{}
	for _, a := range w.cloud.receiver.handled {
		got[a]++
	}
	var wrong []string
	for _, a := range slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got)) {
		if n, allowed := got[a], want[a]; n < allowed.least || n > allowed.most {
			wrong = append(wrong, fmt.Sprintf("%v was handled under %d ids, and not %d to %d", a, n, allowed.least, allowed.most))
		}
	}
	if len(wrong) > 0 {
		w.fail(noticesAreExact, "%s", slices.Min(wrong))
	}
}

// standingFlags returns the rules for which the review feed lists a run.
func (w *world) standingFlags(run store.Run) (rules []string) {
	var feed struct {
		Flags []struct{ Account, RunID, Rule string }
	}
	w.ok(json.Unmarshal(w.cloud.inspector()(http.MethodGet, "/v1/review?limit=1000", "").body, &feed))
	for _, flag := range feed.Flags {
		if (store.Run{Account: flag.Account, ID: flag.RunID}) == run {
			rules = append(rules, flag.Rule)
		}
	}
	return rules
}
