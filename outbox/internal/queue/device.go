package queue

import (
	"crypto/rand"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// DeviceID returns the id under which the file reports, or "" if it has none yet.
func (db *DB) DeviceID() (id string, err error) {
	_, err = db.First(`SELECT device_id FROM uploader`, nil, &id)
	return id, err
}

// Sign gives a report the file's device id, its next number and a nonce, unless
// the app has chosen an id. By these the service tells copies of one file apart.
func (db *DB) Sign(report *wire.DeviceReport) error {
	if report.DeviceID != "" {
		return nil
	}
	report.Nonce = rand.Text()
	_, err := db.First(`UPDATE uploader SET report_number = report_number + 1 RETURNING device_id, report_number`,
		nil, &report.DeviceID, &report.Number)
	return err
}

// RenameDevice gives the file a new device id, if its latest report has that number.
func (db *DB) RenameDevice(reportNumber int64) (renamed bool, err error) {
	changed, err := db.Change(`UPDATE uploader SET device_id = ? WHERE report_number = ?`, uuid.NewString(), reportNumber)
	return changed > 0, err
}
