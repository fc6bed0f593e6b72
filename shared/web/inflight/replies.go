package inflight

import (
	"net/http"
)

const (
	// workBytes is what a read counts for while its reply is being made. Its size is not known until then.
	workBytes = 3 << 20
	// A reply up to smallReplyBytes is always sent: its connection takes as much memory.
	smallReplyBytes = 16 << 10
	// maxReplyBytes is the most that one counts for. A longer one is written in parts, and is not held whole.
	maxReplyBytes = 4 << 20
)

// Replies bounds the memory of reads. Replies that are being made and those that wait
// for their readers have a budget each, so slow readers keep no small reply waiting.
// A nil Replies has no limit.
type Replies struct{ making, sending *Budget }

// NewReplies returns two budgets of so many bytes.
func NewReplies(bytes int64) *Replies { return &Replies{NewBudget(bytes), NewBudget(bytes)} }

// Serve lets answer reply to a request if there is room, and calls refuse if there is none.
// A request that is not a read is always answered, since it may have changed something.
func (b *Replies) Serve(w http.ResponseWriter, r *http.Request, account string, answer func(http.ResponseWriter), refuse func()) {
	if b == nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
		answer(w)
		return
	}
	reply := &replyWriter{ResponseWriter: w, status: http.StatusOK, making: b.making.Claim(account), sending: b.sending.Claim(account)}
	defer reply.making.Release()
	defer reply.sending.Release()
	if reply.making.Grow(r.Context(), workBytes) != nil {
		refuse()
		return
	}
	answer(reply)
	switch {
	case reply.refused && reply.began:
		panic(http.ErrAbortHandler) // Only a broken connection can now say that the reply is not whole.
	case reply.refused:
		w.Header().Del("Content-Disposition")
		refuse()
	case !reply.began:
		w.WriteHeader(reply.status)
	}
}

// replyWriter holds the status back until it is known that the reply has room.
type replyWriter struct {
	http.ResponseWriter
	making, sending  *Claim
	status           int
	written, claimed int64
	began, refused   bool
}

func (w *replyWriter) WriteHeader(status int) { w.status = status }

func (w *replyWriter) Write(p []byte) (int, error) {
	w.making.Release()
	w.written = min(w.written+int64(len(p)), maxReplyBytes)
	if !w.refused && w.written > max(w.claimed, smallReplyBytes) {
		w.refused, w.claimed = !w.sending.growNow(w.written-w.claimed), w.written
	}
	if w.refused {
		return 0, ErrFull
	}
	if !w.began {
		w.began = true
		w.ResponseWriter.WriteHeader(w.status)
	}
	return w.ResponseWriter.Write(p)
}

// growNow is Grow without the wait, for bytes that are in memory already.
func (c *Claim) growNow(bytes int64) bool {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	return c.budget.grant(c, bytes)
}
