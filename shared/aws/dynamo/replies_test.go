package dynamo_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/counterfoil/counterfoil/shared/aws/dynamo"
	"github.com/counterfoil/counterfoil/shared/store"
)

// script gives replies that DynamoDB documents and no stand-in makes. The last one repeats.
type script struct {
	replies  []string
	requests []string
}

func (s *script) Do(r *http.Request) (*http.Response, error) {
	request, err := io.ReadAll(r.Body)
	reply, status := s.replies[min(len(s.requests), len(s.replies)-1)], http.StatusOK
	s.requests = append(s.requests, string(request))
	if strings.Contains(reply, "__type") {
		status = http.StatusBadRequest
	}
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(reply))}, err
}

func scripted(replies ...string) (*dynamo.Table, *script) {
	s := &script{replies: replies}
	return dynamo.New(dynamodb.New(dynamodb.Options{Region: "us-east-1", HTTPClient: s, Credentials: aws.AnonymousCredentials{}}), "t"), s
}

const (
	itemA     = `{"p":{"S":"p"},"s":{"S":"a"}}`
	itemB     = `{"p":{"S":"p"},"s":{"S":"b"}}`
	leavesA   = `{"UnprocessedKeys":{"t":{"Keys":[` + itemA + `]}}`
	cancelled = `{"__type":"TransactionCanceledException","CancellationReasons":[{"Code":"None"},`
)

var (
	keyA  = store.Key{Partition: "p", Sort: "a"}
	keyB  = store.Key{Partition: "p", Sort: "b"}
	putA  = store.Put{Item: store.Item{Key: keyA, Rev: "r"}}
	onlyA = store.Tx{Puts: []store.Put{putA}}
)

func TestUnprocessedKeyIsNeverTakenForAnAbsentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, s := scripted(leavesA+`,"Responses":{"t":[`+itemB+`]}}`, `{"Responses":{"t":[`+itemA+`]}}`)
		got, err := table.Get(t.Context(), keyA, keyB)
		if err != nil || len(got) != 2 || got[0].Key != keyA || got[1].Key != keyB {
			t.Fatalf("got %v, %v; want a and b", got, err)
		}
		if again := s.requests[1]; strings.Contains(again, `"b"`) || !strings.Contains(again, `"ConsistentRead":true`) {
			t.Errorf("asked again with %s, want a consistent read of a alone", again)
		}

		table, _ = scripted(leavesA + `}`)
		if got, err := table.Get(t.Context(), keyA); err == nil {
			t.Errorf("got %v for a key that was never read, want an error", got)
		}
	})
}

func TestEmptyPageIsNotTheEnd(t *testing.T) {
	for name, read := range map[string]func(*dynamo.Table) (store.Page, error){
		"query": func(table *dynamo.Table) (store.Page, error) {
			return table.Query(t.Context(), store.Range{Partition: "p"})
		},
		"scan": func(table *dynamo.Table) (store.Page, error) { return table.Scan(t.Context(), store.Key{}, 0) },
	} {
		table, s := scripted(`{"Items":[],"LastEvaluatedKey":`+itemA+`}`, `{"Items":[`+itemB+`]}`)
		page, err := read(table)
		if err != nil || page.More || len(page.Items) != 1 || page.Items[0].Key != keyB {
			t.Fatalf("%s: got %v, %v; want b", name, page, err)
		}
		if again := s.requests[1]; !strings.Contains(again, `"a"`) || !strings.Contains(again, `"ConsistentRead":true`) {
			t.Errorf("%s: went on with %s, want a consistent read after a", name, again)
		}
	}
}

func TestOnlyPassingCancellationsAreTriedAgain(t *testing.T) {
	for _, c := range []struct {
		reasons   string
		requests  int
		ok, stale bool
	}{
		{reasons: `{"Code":"TransactionConflict"}`, requests: 2, ok: true},
		{reasons: `{"Code":"ThrottlingError"}`, requests: 2, ok: true},
		{reasons: `{"Code":"ProvisionedThroughputExceeded"}`, requests: 2, ok: true},
		{reasons: `{"Code":"TransactionConflict"},{"Code":"ConditionalCheckFailed"}`, requests: 1, stale: true},
		{reasons: `{"Code":"ValidationError"}`, requests: 1},
	} {
		table, s := scripted(cancelled+c.reasons+`]}`, `{}`)
		err := table.Transact(t.Context(), onlyA)
		if (err == nil) != c.ok || errors.Is(err, store.ErrStale) != c.stale || len(s.requests) != c.requests {
			t.Errorf("%+v: got %v after %d requests", c, err, len(s.requests))
		}
	}
}

func TestConflictOverAShardIsNotTriedAgainOnTheSameShard(t *testing.T) {
	table, s := scripted(cancelled+`{"Code":"TransactionConflict"}]}`, `{}`)
	err := table.Transact(t.Context(), store.Tx{Sharded: true, Puts: onlyA.Puts, Adds: []store.Add{{Key: keyB, Counts: store.Counts{"n": 1}}}})
	if !errors.Is(err, store.ErrStale) || len(s.requests) != 1 {
		t.Errorf("got %v after %d requests, want ErrStale after one", err, len(s.requests))
	}
}

func TestEndlessConflictIsAnErrorAndNotStaleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, _ := scripted(cancelled + `{"Code":"TransactionConflict"}]}`)
		if err := table.Transact(t.Context(), onlyA); err == nil || errors.Is(err, store.ErrStale) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSingleWritesWaitForATransactionInTheirWay(t *testing.T) {
	const conflict = `{"__type":"TransactionConflictException"}`
	table, s := scripted(conflict, `{}`, conflict, `{}`)
	if err := errors.Join(table.Put(t.Context(), putA), table.Delete(t.Context(), keyA, "r")); err != nil || len(s.requests) != 4 {
		t.Errorf("got %v after %d requests, want success after 4", err, len(s.requests))
	}
}

func TestCountThatIsNotAWholeNumberIsDamage(t *testing.T) {
	for _, count := range []string{`{"N":"1.5"}`, `{"S":"1"}`} {
		table, _ := scripted(`{"Items":[{"p":{"S":"p"},"s":{"S":"a"},"+runs":` + count + `}]}`)
		if page, err := table.Query(t.Context(), store.Range{Partition: "p"}); !errors.Is(err, store.ErrDamaged) {
			t.Errorf("%s: got %v, %v; want ErrDamaged", count, page, err)
		}
	}
}
