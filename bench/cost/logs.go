package cost

import (
	"encoding/json"
	"log/slog"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
)

const (
	// logEventBytes is what CloudWatch Logs adds to each line.
	logEventBytes = 26
	// invocationLogBytes is Lambda's START, END and REPORT lines.
	invocationLogBytes = 71 + 52 + 160 + 3*logEventBytes
	// accessLogBytes is a line in the template's format for the gateway.
	accessLogBytes = 145 + logEventBytes
	// replyHeaderBytes is the headers and the TLS framing of a reply.
	replyHeaderBytes = 400
)

// logGroup takes the functions' own output, a line at a time.
type logGroup struct {
	bytes   int
	metrics map[string]bool // The custom metrics that the lines have published.
}

func (g *logGroup) Write(line []byte) (int, error) {
	var embedded struct {
		AWS struct {
			CloudWatchMetrics []struct{ Metrics []struct{ Name string } }
		} `json:"_aws"`
	}
	if err := json.Unmarshal(line, &embedded); err != nil {
		return 0, err
	}
	for _, directive := range embedded.AWS.CloudWatchMetrics {
		for _, metric := range directive.Metrics {
			g.metrics[metric.Name] = true
		}
	}
	g.bytes += len(line) + logEventBytes
	return len(line), nil
}

// withLogs adds to used the lines written since it was last called, and AWS's own lines for used.
func (g *logGroup) withLogs(used meter.Usage) meter.Usage {
	used[meter.LogBytes] += float64(g.bytes) + used[meter.Invocations]*invocationLogBytes + used[meter.GatewayRequests]*accessLogBytes
	g.bytes = 0
	return used
}

// defaultStack is the product under the template's defaults, with its output going to logs.
func defaultStack(logs *logGroup) design.Design {
	return design.With(func(cfg *service.Config) {
		cfg.Retention.OnlyIfCheaper = true
		cfg.Log, cfg.Metrics = slog.New(slog.NewJSONHandler(logs, nil)), metrics.New(logs, "counterfoil")
	})
}

func newLogGroup() *logGroup { return &logGroup{metrics: map[string]bool{}} }
