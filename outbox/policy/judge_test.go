package policy_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox/policy"
)

var verdictNames = map[policy.Verdict]string{
	policy.TryAgain: "again", policy.Split: "split", policy.Park: "park", policy.AwaitToken: "await-token", policy.Confirmed: "sent",
	policy.Refused: "refused",
}

func TestThePublishedCasesHold(t *testing.T) {
	var published struct {
		BackoffSeconds []int
		StuckAfter     int
		Cases          []struct {
			Name    string
			Request policy.Request
			Reply   struct {
				Status      int
				Body, Owner string
			}
			Fates    []string
			Answered bool
		}
	}
	text, err := os.ReadFile("../../docs/protocol-cases.json")
	if err = errors.Join(err, json.Unmarshal(text, &published)); err != nil || len(published.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range published.Cases {
		outcome := policy.Judge(c.Request, policy.Reply{Status: c.Reply.Status, Body: []byte(c.Reply.Body), Owner: c.Reply.Owner})
		var fates []string
		for _, fate := range outcome.Fates {
			fates = append(fates, verdictNames[fate.Verdict])
			if fate.Verdict != policy.Confirmed && fate.Verdict != policy.Split && (fate.Code == "" || fate.Message == "") {
				t.Errorf("%s: %+v gives no reason", c.Name, fate)
			}
		}
		if !slices.Equal(fates, c.Fates) || outcome.Answered != c.Answered {
			t.Errorf("%s: %v, answered %v; want %v, %v", c.Name, fates, outcome.Answered, c.Fates, c.Answered)
		}
	}
	limits := policy.Default()
	for i, seconds := range published.BackoffSeconds {
		if got := limits.Backoff[min(i, len(limits.Backoff)-1)]; got != time.Duration(seconds)*time.Second {
			t.Errorf("wait after %d failures = %v, want %d s", i+1, got, seconds)
		}
	}
	if limits.StuckAfter != published.StuckAfter {
		t.Errorf("StuckAfter = %d, published as %d", limits.StuckAfter, published.StuckAfter)
	}
}

func TestEveryStatusCode(t *testing.T) {
	const (
		ack = `{"received":["a"],"accepted":["a"],"duplicates":[],"rejected":[],"retry":[],"gaps":[]}`
		own = `{"error":{"code":"c","message":"m"}}`
	)
	for status := 100; status < 600; status++ {
		foreign, ours := policy.TryAgain, policy.TryAgain
		switch {
		case status == 413:
			foreign, ours = policy.Split, policy.Split
		case status == 401:
			ours = policy.AwaitToken
		case status >= 400 && status < 500 && status != 408 && status != 429:
			ours = policy.Refused
		}
		for body, want := range map[string]policy.Verdict{ack: policy.Confirmed, own: ours, "<html>": foreign, "": foreign, `{"message":"m"}`: foreign} {
			outcome := policy.Judge(policy.Request{IDs: []string{"a", "b"}}, policy.Reply{Status: status, Body: []byte(body)})
			if got := outcome.Fates[0].Verdict; got != want {
				t.Errorf("%d %s: %s, want %s", status, body, verdictNames[got], verdictNames[want])
			}
		}
	}
}

func FuzzOnlyAReceivedIDIsConfirmed(f *testing.F) {
	f.Add(200, `{"received":["a"],"accepted":[],"duplicates":[],"rejected":[{"index":1}],"retry":[],"gaps":[{"missing":[[1,2]]}]}`)
	f.Add(401, `{"error":{"code":"c","message":"m"}}`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		ids := []string{"a", "b"}
		var named struct{ Received []string }
		_ = json.Unmarshal([]byte(body), &named)
		for i, fate := range policy.Judge(policy.Request{IDs: ids}, policy.Reply{Status: status, Body: []byte(body)}).Fates {
			if fate.Verdict == policy.Confirmed && !slices.Contains(named.Received, ids[i]) {
				t.Errorf("%s was confirmed", ids[i])
			}
		}
	})
}
