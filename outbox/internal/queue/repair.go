package queue

import "github.com/counterfoil/counterfoil/shared/wire"

// A row gets these when the service lacks it yet again after its last repair.
const (
	codeLost    = "lost_by_service"
	messageLost = "the service confirmed this row, and then lacked it each time that it was sent again"
)

// Repair queues again the confirmed rows in a range that the service lacks, and
// parks those that have used up their repairs. It revives nothing that is stuck
// or that a person settled.
func (db *DB) Repair(runID string, missing wire.SeqRange) (repaired, parked int, err error) {
	const inGap = `INDEXED BY sent_by_run WHERE run_id = ? AND run_id <> '' AND seq BETWEEN ? AND ? AND state = 'sent'`
	const park = `state = 'rejected', sent_at = NULL, confirmed_at = NULL, code = '` + codeLost + `', error = '` + messageLost + `'`
	repaired, err = db.changeRows(afresh+`, repairs = repairs + 1`, Note{Action: ActionRepair},
		inGap+` AND repairs < ?`, runID, missing[0], missing[1], db.limits.Repairs)
	if err != nil {
		return 0, 0, err
	}
	parked, err = db.changeRows(park, Note{Action: ActionRejected, Code: codeLost, Detail: messageLost}, inGap, runID, missing[0], missing[1])
	return repaired, parked, err
}

// RepairAll queues again every confirmed row, because the service has been
// restored from a backup and may lack any of them.
func (db *DB) RepairAll() (int, error) { return db.requeue(ActionRepair, `WHERE state = 'sent'`) }
