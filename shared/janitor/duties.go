package janitor

import "context"

// duty is one of the janitor's jobs.
type duty struct {
	name string // In its log line and its errors.
	// share is its part of the time that a pass has, against the other duties'
	// shares. Time that it does not use goes to those after it.
	share int
	// longRunning is set if it is normal for the duty to have more to do for
	// many passes on end, so that this raises no alarm.
	longRunning bool
	// run does a bounded part of the duty. It sets p.report.More if it could go on at once.
	run func(p *pass, ctx context.Context) error
}

var rebuildDuty = duty{name: "rebuild", share: 3, longRunning: true, run: (*pass).rebuild}

// duties are done in this order in every pass.
var duties = []duty{
	countDuty, // It is first because it stores the catalog, which tells a new table by what the others write.
	{name: "watch-clock", share: 1, run: (*pass).watchClock},
	{name: "reconcile", share: 4, run: (*pass).reconcile},
	{name: "retry-lagging", share: 1, run: (*pass).retryLagging},
	{name: "close-months", share: 1, run: (*pass).closeMonths},
	{name: "erase-accounts", share: 2, run: (*pass).eraseAccounts},
	{name: "finish-drops", share: 2, run: (*pass).finishDrops},
	{name: "fold-ledgers", share: 3, run: (*pass).foldLedgers},
	{name: "forget-devices", share: 1, run: (*pass).forgetDevices},
	{name: "expire", share: 2, run: (*pass).expireOld},
	{name: "archive", share: 3, run: (*pass).archiveOld},
	{name: "watch-notices", share: 1, run: (*pass).watchNotices},
	rebuildDuty,
}
