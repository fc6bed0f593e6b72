package sim

// Condition is a state of the network, a fault, or a path of the production
// code that a schedule may reach.
type Condition int

// The conditions. Those before connected can be a Transition's.
const (
	disconnected Condition = iota
	captivePortal
	intermittentLoss
	halfOpen
	batterySaver

	crashed
	clockJumped
	tokenExpired
	otherUser
	changesHands
	resent
	slowLink
	wrongAddress
	personDecides

	slowStorage
	throttled
	writeTimedOut
	functionKilled
	messageLost
	messageRepeated
	transactionConflict
	indexLagging
	archiveFailing
	janitorDown
	janitorsOverlap
	rebuilt
	checked
	runErased
	accountErased
	recordVoided
	kindDeclared
	meterDeclared
	meterDeleted
	serverClockJumped
	backedUp
	restored
	blocked
	receiverFailing

	connected
	requestLost
	requestDelayed
	requestDoubled
	replyLost
	replyCut
	proxyRefused
	workKilled
	wakeUpDeferred
	requestsOverlapped
	lateCommit
	tornRead
	shortArchiveWrite
	deadlinePassed
	raceLost
	checkpointWritten
	slotArchived
	payloadExpired
	finalMonthRead
	finalMeterRead
	ledgerFolded
	rowSent
	rowRejected
	rowPruned
	rowLostToRestore
	wentBack
	refusedByBlock
	tooSlow
	webhookHandled
	webhookReplyLost
	receiverHung

	conditions
)

var conditionNames = [conditions]string{
	connected: "connected", disconnected: "disconnected", captivePortal: "captive portal",
	intermittentLoss: "intermittent loss", halfOpen: "half-open", batterySaver: "battery saver",

	crashed: "crash", clockJumped: "clock jump", tokenExpired: "token expired",
	otherUser: "another user signed in", resent: "kept rows sent again",
	slowLink: "slow link", wrongAddress: "wrong address", personDecides: "a person decides",

	slowStorage: "slow storage", throttled: "throttling", writeTimedOut: "write timed out",
	functionKilled: "function killed", messageLost: "message lost", messageRepeated: "message repeated",
	transactionConflict: "transaction conflict", indexLagging: "lagging index", archiveFailing: "archive write failed",
	janitorDown: "janitor down", janitorsOverlap: "janitors overlap", rebuilt: "rebuild", checked: "rebuild check",
	runErased: "run erased", accountErased: "account erased", serverClockJumped: "server's clock jump",
	blocked: "account blocked", refusedByBlock: "request refused by a block",
	backedUp: "backup", restored: "restore", wentBack: "back to the other table",
	changesHands: "device changed hands before its first acknowledgment", recordVoided: "record voided",
	kindDeclared: "kind declared", meterDeclared: "meter declared or changed", meterDeleted: "meter deleted",

	requestLost: "request lost", requestDelayed: "request delayed", requestDoubled: "request doubled",
	replyLost: "reply lost", replyCut: "reply cut short", proxyRefused: "proxy refused", workKilled: "upload killed midway",
	wakeUpDeferred: "wake-up deferred", requestsOverlapped: "one device's requests overlap",
	lateCommit: "write committed late", tornRead: "query missed a new item", shortArchiveWrite: "archive write cut short",
	deadlinePassed: "function ran out of time", raceLost: "conditional write lost", checkpointWritten: "checkpoint written",
	slotArchived: "slot archived", payloadExpired: "payloads expired", finalMonthRead: "final month read",
	finalMeterRead: "final meter read", ledgerFolded: "ledger folded",
	rowSent: "row sent", rowRejected: "invalid row parked", rowPruned: "row pruned",
	rowLostToRestore: "row lost to a restore", tooSlow: "request too large for the link",

	receiverFailing: "webhook receiver failed", receiverHung: "webhook receiver hung",
	webhookReplyLost: "reply to a webhook lost", webhookHandled: "webhook handled",
}

func (c Condition) String() string { return conditionNames[c] }

// Met counts, by Condition, the times that each touched a request, a call or a row.
type Met [conditions]int

// Add adds another count to m.
func (m *Met) Add(other Met) {
	for c, n := range other {
		m[c] += n
	}
}

// Never lists the conditions that were not met.
func (m *Met) Never() []Condition {
	var never []Condition
	for c := range conditions {
		if m[c] == 0 {
			never = append(never, c)
		}
	}
	return never
}
