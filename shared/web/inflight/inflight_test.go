package inflight

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

// take returns a claim of so many bytes, or nil if it is refused.
func take(t *testing.T, b *Budget, account string, bytes int64) *Claim {
	c := b.Claim(account)
	if c.Grow(t.Context(), bytes) != nil {
		return nil
	}
	return c
}

func TestOneAccountGetsHalfAndIsThenRefusedQuickly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := NewBudget(1000), time.Now()
		if take(t, b, "a", 501) != nil || time.Since(began) != maxWait {
			t.Errorf("over half was granted, or refused after %v", time.Since(began))
		}
		half := take(t, b, "a", 500)
		if half == nil || take(t, b, "a", 1) != nil {
			t.Fatal("the account's share is not half")
		}
		half.Release()
		if b.free != 1000 || len(b.held) != 0 || len(b.waiting) != 0 {
			t.Errorf("something is left behind: %+v", b)
		}
	})
}

func TestFloodsLeaveRoomForAnotherAccountsSmallUpload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, flood := NewBudget(1000), 0
		for i := range 400 {
			if take(t, b, fmt.Sprint("flood-", i%40), 50) != nil {
				flood += 50
			}
		}
		began := time.Now()
		if flood != 950 || take(t, b, "shop", 25) == nil || time.Since(began) > 0 {
			t.Errorf("the flood holds %d, and the small upload was refused or waited", flood)
		}
	})
}

func TestRoomGoesToTheSmallestWaitingRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		first, granted := take(t, b, "a", 500), make(chan int64, 3)
		for _, bytes := range []int64{500, 10, 490} {
			go func() {
				if take(t, b, "a", bytes) != nil {
					granted <- bytes
				}
			}()
			synctest.Wait()
		}
		first.Release()
		if sum := <-granted + <-granted; sum != 500 {
			t.Errorf("%d bytes were granted, want those of the two smallest", sum)
		}
		time.Sleep(maxWait) // The fake clock lets the largest give up.
	})
}

func TestRequestsThatAllNeedMoreGetItOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(1000)
		first, second := take(t, b, "a", 250), take(t, b, "a", 250)
		if err := errors.Join(first.Grow(t.Context(), 400), first.Grow(t.Context(), 400)); err != nil {
			t.Fatal(err)
		}
		if err := second.Grow(t.Context(), 400); !errors.Is(err, ErrFull) {
			t.Errorf("a second request grew past the budget: %v", err)
		}
		first.Release()
		if err := second.Grow(t.Context(), 400); err != nil {
			t.Error(err)
		}
	})
}
