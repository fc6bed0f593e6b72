package datadir_test

import (
	"slices"
	"testing"

	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

func TestAFolderRemembersItsTypesOfWebhook(t *testing.T) {
	want := notice.Types{notice.RunFinished, notice.MonthFinal}
	if got, err := datadir.Dir("testdata/webhooks-v1").NoticeTypes(); err != nil || !slices.Equal(got, want) {
		t.Errorf("the sample of version 1 gives %v, %v", got, err)
	}
	dir := datadir.Dir(t.TempDir())
	for _, types := range []notice.Types{nil, want, nil} {
		saveErr := dir.SaveNoticeTypes(types)
		if got, err := dir.NoticeTypes(); saveErr != nil || err != nil || !slices.Equal(got, types) {
			t.Errorf("saved %v, and read %v: %v, %v", types, got, saveErr, err)
		}
	}
}
