package sim

import (
	"context"
	"net/http"
	"time"
)

// slowReadName names the invocations that stall for seconds before their second
// storage call, which is just after they have learnt the live generation.
const slowReadName = "slow read"

// readSlowlyDuringRebuild keeps reading an account's usage until done returns
// true. The reads are slow enough for a rebuild to replace the generation, and
// delete the old one, in the middle of one. None may show fewer events than
// were counted before the rebuild began.
func (o *operator) readSlowlyDuringRebuild(done func() bool) {
	target, switches := "/v1/usage?account="+shop, o.switches
	before, err := o.cloud.inspector().countEvents(target)
	if !o.ok(err) {
		return
	}
	slow := client(func(method, target, _ string) (r reply) {
		if !o.cloud.invoke(slowReadName, requestLife, func(ctx context.Context) { r = o.cloud.serve(ctx, method, target, o.cloud.admin, nil) }) {
			r.status = http.StatusInternalServerError
		}
		return r
	})
	o.start(0, func() {
		for !done() && o.sleep(time.Millisecond) {
			if during, err := slow.countEvents(target); err == nil && during < before && o.switches == switches {
				o.fail(usageIsExact, "GET %s gave %d events before a rebuild, and %d during it", target, before, during)
			}
		}
	})
}

func (call client) countEvents(target string) (events int, err error) {
	p, err := call.read(target)
	for _, month := range p.Months {
		events += month.Events
	}
	return events, err
}
