package metrics

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// cloudWatch writes log lines in the embedded metric format, which need no API call and no permission.
type cloudWatch struct {
	mu      sync.Mutex
	w       io.Writer
	service []byte // As JSON.
}

// New returns an Emitter for CloudWatch, whose metrics have service as their Service dimension.
func New(w io.Writer, service string) *Emitter {
	quoted, _ := json.Marshal(service) //nolint:errchkjson // A string always marshals.
	return To(&cloudWatch{w: w, service: quoted})
}

// Request does nothing, since API Gateway measures requests itself.
func (*cloudWatch) Request(string, int, time.Duration) {}

func (c *cloudWatch) Record(code string, samples []Sample) {
	dimensions, extra := `"Service"`, ""
	if code != "" {
		dimensions, extra = `"Service","Code"`, fmt.Sprintf(`,"Code":%q`, code)
	}
	names := make([]string, len(samples))
	var values strings.Builder
	for i, s := range samples {
		names[i] = fmt.Sprintf(`{"Name":%q}`, s.Name)
		fmt.Fprintf(&values, `,%q:%g`, s.Name, s.Value)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A lost metric must not fail the work that it counts.
	_, _ = fmt.Fprintf(c.w, `{"_aws":{"Timestamp":%d,"CloudWatchMetrics":[{"Namespace":"Counterfoil","Dimensions":[[%s]],"Metrics":[%s]}]},"Service":%s%s%s}`+"\n",
		time.Now().UnixMilli(), dimensions, strings.Join(names, ","), c.service, extra, values.String())
}
