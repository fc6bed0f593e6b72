package fifo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/counterfoil/counterfoil/shared/store"
)

type entry struct {
	ID            string `json:"Id"`
	Body          string `json:"MessageBody,omitempty"`
	Group         string `json:"MessageGroupId,omitempty"`
	Deduplication string `json:"MessageDeduplicationId,omitempty"`
	Code          string `json:",omitempty"`
}

// queue answers SendMessageBatch by SQS's rules. It fails an entry, under HTTP
// 200, as many times as refusals says for its run's id.
type queue struct {
	mu       sync.Mutex
	refusals map[string]int
	held     map[string]entry // By deduplication id.
	now      time.Time
}

var (
	legalGroup = regexp.MustCompile(`^[!-~]{1,128}$`)
	legalBody  = regexp.MustCompile(`^[\t\n\r\x{20}-\x{FFFD}\x{10000}-\x{10FFFF}]+$`)
)

func (q *queue) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var in struct{ Entries []entry }
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil || len(in.Entries) > 10 {
		http.Error(w, "{}", http.StatusBadRequest)
		return
	}
	var out struct{ Failed []entry }
	for _, e := range in.Entries {
		named, _ := decodePointer(e.Body)
		if q.refusals[named.ID]--; q.refusals[named.ID] >= 0 || !legalGroup.MatchString(e.Group) || !legalBody.MatchString(e.Body) {
			out.Failed = append(out.Failed, entry{ID: e.ID, Code: "InternalError"})
		} else {
			q.held[e.Deduplication] = e
		}
	}
	_ = json.NewEncoder(w).Encode(out)
}

func newQueue(t *testing.T, refusals map[string]int) (*queue, *Waker) {
	q := &queue{refusals: refusals, held: map[string]entry{}}
	server := httptest.NewServer(q)
	t.Cleanup(server.Close)
	client := sqs.New(sqs.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}})
	return q, NewWaker(client, server.URL+"/queue.fifo", func() time.Time { return q.now })
}

func manyRuns(n int) (runs []store.Run) {
	for i := range n {
		runs = append(runs, run(fmt.Sprint(i)))
	}
	return runs
}

func TestEntriesThatFailUnderHTTP200AreSentAgain(t *testing.T) {
	q, waker := newQueue(t, map[string]int{"3": 1, "7": 2, "24": 1})
	if err := waker.Wake(t.Context(), manyRuns(25)); err != nil || len(q.held) != 25 {
		t.Errorf("the queue holds %d of 25 messages: %v", len(q.held), err)
	}
}

func TestEntryThatKeepsFailingIsAnErrorAndStopsNoOther(t *testing.T) {
	q, waker := newQueue(t, map[string]int{"3": 99})
	err := waker.Wake(t.Context(), manyRuns(25))
	if err == nil || !strings.Contains(err.Error(), "refused 1 of them: InternalError") || len(q.held) != 24 {
		t.Errorf("the queue holds %d messages, want 24 and an error: %v", len(q.held), err)
	}
}

func TestEveryRunHasALegalGroupOfItsOwnAndOneMessageForEachWindow(t *testing.T) {
	runs := []store.Run{
		{Account: "a|b", ID: "c"},
		{Account: "a", ID: "b|c"},
		{Account: strings.Repeat("🧾", 128), ID: strings.Repeat("r", 128)},
		{Account: "\x00 \ufffe\uffff", ID: "r"},
	}
	q, waker := newQueue(t, map[string]int{})
	for _, wait := range []time.Duration{0, mergeWindow - time.Millisecond, time.Millisecond} {
		q.now = q.now.Add(wait)
		if err := waker.Wake(t.Context(), runs); err != nil {
			t.Fatal(err)
		}
	}
	groups, messages := map[string]bool{}, map[store.Run]int{}
	for _, e := range q.held {
		named, _ := decodePointer(e.Body)
		groups[e.Group] = true
		messages[named]++
	}
	for _, run := range runs {
		if messages[run] != 2 || len(groups) != len(runs) {
			t.Errorf("%v has %d messages, want 2; %d runs have %d groups", run, messages[run], len(runs), len(groups))
		}
	}
}
