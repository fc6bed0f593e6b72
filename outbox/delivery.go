package outbox

// mayBeHeld is the SQL for [Row.MayBeHeld].
const mayBeHeld = `coalesce((SELECT may_be_held FROM deliveries WHERE key = queued_events.key), tried_at <> 0)`

// recordDelivery stores whether the service may hold a row, and adds to the
// count of requests that have left with it. It returns that count.
func (db *database) recordDelivery(key Key, mayBeHeld bool, requests int) (total int, err error) {
	_, err = db.First(`INSERT INTO deliveries VALUES (?1, ?2, ?3)
		ON CONFLICT DO UPDATE SET may_be_held = ?2, requests = requests + ?3
		RETURNING requests`, []any{key, mayBeHeld, requests}, &total)
	return total, err
}
