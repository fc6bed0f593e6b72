package event

import (
	"fmt"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestCommonWordsGiveTheirOutcomeInAnyCaseAndSpelling(t *testing.T) {
	for want, statuses := range map[wire.Status]string{
		wire.Failed: "failed,FAILURE,Error,errored,timed_out,timed-out,TimedOut,Timed Out,TIMEOUT,time_out,crashed, fail ,fAiLeD," +
			"WORKFLOW_EXECUTION_STATUS_TIMED_OUT,Status.FAILED,upstream_failed,IOError,failed_no_retry,not_found_error,not ok," +
			"NotSuccessful,DEADLINE_EXCEEDED,failed_to_cancel,error 500",
		wire.Cancelled: "cancelled,Canceled,CANCEL,aborted,Terminated,killed,stopped,cancelled_by_user,UserCancelled",
		wire.Succeeded: "succeeded,ok,DONE,passed,,no_error,NoErrors,not_timed_out,error_free,completed_with_errors," +
			"succeeded_after_failure",
		wire.Finished: "insufficient_funds,skipped,partial,finished,not_done,free_tier_exceeded,failover,terror,nonstop,สำเร็จ,500," +
			"unable_to_complete,never_completed,cannotComplete,not_yet_done,partial_success,PartiallyCompleted,invalid_pass",
	} {
		for status := range strings.SplitSeq(statuses, ",") {
			if got := OutcomeOf(fmt.Appendf(nil, `{"status":%q}`, status)); got != want {
				t.Errorf("%q is %s, want %s", status, got, want)
			}
		}
	}
}

func TestAnOutcomeIsFoundWithoutAWord(t *testing.T) {
	for payload, want := range map[string]wire.Status{
		``: wire.Succeeded, `{}`: wire.Succeeded, `{"success":true}`: wire.Succeeded, `{"success":null}`: wire.Succeeded,
		`{"status":0}`: wire.Succeeded, `{"error":""}`: wire.Succeeded, `{"error":false}`: wire.Succeeded,
		`{"success":1,"error":"slow"}`: wire.Succeeded, `{"status":"succeeded","error":"slow"}`: wire.Succeeded,
		`{"success":false}`: wire.Failed, `{"success":0}`: wire.Failed, `{"success":"false"}`: wire.Failed, `{"ok":"0"}`: wire.Failed,
		`{"status":false}`: wire.Failed, `{"status":"completed","success":false}`: wire.Failed,
		`{"error":"disk full"}`: wire.Failed, `{"status":null,"error":{"message":"disk full"}}`: wire.Failed,
		`{"status":402}`: wire.Finished, `{"status":{"code":3}}`: wire.Finished, `{"status":"paid","success":true}`: wire.Succeeded,
		`{"error":{"code":5}}`: wire.Failed, `{"error":5}`: wire.Failed, `{"error":true}`: wire.Failed, `{"error":["disk full"]}`: wire.Failed,
		`{"error":{"cause":{"code":5}}}`: wire.Failed, `{"status":" ","error":"disk full"}`: wire.Failed,
		`{"error":0}`: wire.Succeeded, `{"error":null}`: wire.Succeeded, `{"error":[]}`: wire.Succeeded,
		`{"error":{}}`: wire.Finished, `{"error":{"code":0,"message":""}}`: wire.Finished, `{"status":"ok","error":{"code":5}}`: wire.Succeeded,
		`{"status":"aborted","success":false}`: wire.Cancelled,
	} {
		if got := OutcomeOf(rawjson.Value(payload)); got != want {
			t.Errorf("%s is %s, want %s", payload, got, want)
		}
	}
}
