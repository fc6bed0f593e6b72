package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/internal/queue/salvage"
)

// ErrDamaged means that part of the file cannot be read, so rows may be
// neither sent nor counted. [Salvage] and [Outbox.Salvage] mend it.
var ErrDamaged = queue.ErrDamaged

// Check reads the whole file, and returns [ErrDamaged] if any of it is
// unsound. Other methods notice only the damage that lies in their way.
func (o *Outbox) Check(ctx context.Context) error {
	return o.queue.Read(ctx, (*queue.DB).Check)
}

// ErrInUse refuses to salvage a file that something else has open.
var ErrInUse = salvage.ErrInUse

// Salvage copies all that can be read of the damaged outbox at path into a
// sound one at the same path, keeps the damaged one beside it, and says what
// was lost. A sound file is left as it is. While anything else has the file
// open, the error is [ErrInUse]; an open outbox has [Outbox.Salvage].
func Salvage(ctx context.Context, path string) (Salvaged, error) {
	result, err := salvageFile(ctx, path, time.Now())
	return result, wrap(err, "salvage %q", path)
}

// Salvage does what the function [Salvage] does, and carries on with the sound
// file. [Uploader.Run] returns when it meets damage, so call it again afterwards.
func (o *Outbox) Salvage(ctx context.Context) (result Salvaged, err error) {
	err = o.queue.Read(ctx, func(db *queue.DB) error {
		_ = db.Close() // It is closed already if an earlier salvage failed and could not open it again.
		var salvageErr error
		result, salvageErr = salvageFile(ctx, db.Path, o.queue.Now())
		reopened, err := queue.Open(db.Path, queue.Format{Version: queue.Version, IsImport: db.IsImport})
		if err == nil {
			db.File = reopened
		}
		return errors.Join(salvageErr, err)
	})
	return result, wrap(err, "salvage")
}

func salvageFile(ctx context.Context, path string, now time.Time) (Salvaged, error) {
	result, err := salvage.File(ctx, path, now, func(r salvage.Result) string { return salvagedOf(r).String() })
	return salvagedOf(result), err
}

func salvagedOf(r salvage.Result) Salvaged {
	s := Salvaged{DamagedCopy: r.DamagedCopy, Kept: r.Kept, Garbled: r.Garbled, Lost: r.Lost, DamagedTables: r.DamagedTables, OwnerLost: r.OwnerLost}
	for _, row := range r.LostRows {
		s.LostRows = append(s.LostRows, LostRow{row.ID, Kind(row.Kind), row.RunID, shownAs[row.State]})
	}
	return s
}

// Salvaged says what a salvage kept and lost. It is the zero value if the file was sound.
type Salvaged struct {
	// DamagedCopy is the path of the damaged file's copy. The same path with
	// ".txt" added holds this report as text.
	DamagedCopy string `json:"damagedCopy,omitempty"`
	// Kept counts the rows of the sound file.
	Kept int `json:"kept"`
	// Garbled counts the kept rows that are unsent and whose content is damaged.
	// They become stuck when their turn comes, and a person can correct them.
	Garbled int `json:"garbled"`
	// Lost counts the rows that could not be read.
	Lost int `json:"lost"`
	// LostRows names as many of those as the file's index still does.
	LostRows []LostRow `json:"lostRows,omitempty"`
	// DamagedTables names the tables of which a part could not be read.
	DamagedTables []string `json:"damagedTables,omitempty"`
	// OwnerLost is true if the file no longer says whose it is. Open it next with its owner.
	OwnerLost bool `json:"ownerLost,omitempty"`
}

// LostRow is a row of which only the name is left.
type LostRow struct {
	ID    string `json:"id"`
	Kind  Kind   `json:"kind"`
	RunID string `json:"runId,omitempty"`
	// State is the row's last state, or empty if that is lost too.
	State State `json:"state,omitempty"`
}

// tableLosses say what it means to lose part of a table, where that matters to a person.
var tableLosses = map[string]string{
	"history":   "Some rows' history of attempts and decisions may be lost.",
	"open_runs": "Some unfinished runs may no longer be resumed.",
}

// String describes the result for a person, in lines that each end in a newline.
func (s Salvaged) String() string {
	if s.DamagedCopy == "" {
		return "The file is sound, and was left as it is.\n"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Rows kept: %d. Rows lost: %d.\n", s.Kept, s.Lost)
	if s.Garbled > 0 {
		fmt.Fprintf(&text, "Rows kept with damaged content, which will show as stuck: %d.\n", s.Garbled)
	}
	for _, table := range s.DamagedTables {
		if loss, matters := tableLosses[table]; matters {
			fmt.Fprintln(&text, loss)
		}
	}
	if s.OwnerLost {
		fmt.Fprintln(&text, "The file no longer says whose it is. Sync it next with its owner's token.")
	}
	fmt.Fprintf(&text, "The damaged file is kept as %q.\n", s.DamagedCopy)
	if s.Lost > 0 {
		fmt.Fprintln(&text, "If a lost row was not sent, enter it again under the same id, from a receipt or another record.")
	}
	for _, row := range s.LostRows {
		fmt.Fprintf(&text, "  %s\n", row.describe())
	}
	if unnamed := s.Lost - len(s.LostRows); unnamed > 0 {
		fmt.Fprintf(&text, "Lost rows whose ids are lost too: %d.\n", unnamed)
	}
	return text.String()
}

func (r LostRow) describe() string {
	name := fmt.Sprintf("%s %q", r.Kind, r.ID)
	if r.RunID != "" {
		name += fmt.Sprintf(" of run %q", r.RunID)
	}
	switch r.State {
	case Pending, Stuck:
		return name + ": not sent"
	case Sent:
		return name + ": already sent"
	case Discarded:
		return name + ": discarded"
	}
	return name + ": perhaps not sent"
}
