package export

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// Records writes a branch's records of one kind, in order of arrival. An empty branch is the token's.
func (e Exporter) Records(ctx context.Context, kind outbox.Kind, branch string) error {
	list := e.list("/v1/records", "records")
	list.Query.Set("kind", string(kind))
	list.Query.Set("branch", branch)
	listed, erased, damaged := 0, 0, 0
	for page, err := range e.Client.Pages(ctx, list, "") {
		if err != nil {
			return err
		}
		listed += len(page.Items)
		for _, item := range page.Items {
			record, err := rawjson.Compact(item)
			if err != nil {
				return fmt.Errorf("read a record of %s: %w", list.Path, err)
			}
			switch {
			// A whole record has a time. An "erased" or "damaged" field in it is the device's own.
			case !record.Get("occurred_at").Absent():
				// A device may put any field in a record, so only the page's own list counts.
				if slices.Contains(page.Voided, textOf(record.Get("local_id"))) {
					e.Note(fmt.Sprintf("%s %s is voided, which an upload cannot say; void it again after an import: %s", kind, record.Get("local_id"), record.Get("voided")))
					record = withoutVoid(record)
				}
				if _, err := fmt.Fprintf(e.Out, "%s\n", record); err != nil {
					return err
				}
			case !record.Get("erased").Absent():
				erased++
			default:
				damaged++
				e.Note(fmt.Sprintf("record %s is left out, because it is damaged", record.Get("local_id")))
			}
		}
	}
	if erased > 0 {
		e.Note(fmt.Sprintf("erased records left out: %d", erased))
	}
	if listed == 0 || branch == "" {
		e.noteBranches(ctx, kind, listed)
	}
	return incomplete(damaged, "records")
}

// noteBranches says which branches exist, if the export found nothing or the account has several.
func (e Exporter) noteBranches(ctx context.Context, kind outbox.Kind, listed int) {
	// The export itself has succeeded, whatever comes of this.
	page, _ := e.Client.Collect(ctx, e.list("/v1/branches", "branches"), "", 0)
	branches, _ := apiclient.Decode[struct{ Branch string }](page)
	names := make([]string, len(branches))
	for i, b := range branches {
		names[i] = strconv.Quote(b.Branch)
	}
	switch all := strings.Join(names, ", "); {
	case listed == 0 && len(names) > 0:
		e.Note(fmt.Sprintf("this branch has no %s records; choose one with --branch. The branches with records are: %s", kind, all))
	case len(names) > 1:
		e.Note("only the token's own branch was exported; choose another with --branch. The branches with records are: " + all)
	}
}

// withoutVoid gives a record as its device sent it, since only the owner can void it.
func withoutVoid(record rawjson.Value) rawjson.Value {
	var members [][]byte
	for key, value := range record.Members() {
		if string(key.Unquoted()) != "voided" {
			members = append(members, fmt.Appendf(nil, "%s:%s", key, value))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}
