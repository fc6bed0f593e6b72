// Package process builds and runs the programs that are measured.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/tools/localaws"
)

// Build compiles a main package as a release is, and returns the binary's path.
// The module's folder is relative to the checkout.
func Build(t testing.TB, module, pkg string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	build := exec.Command("go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", binary, pkg)
	build.Dir, build.Env = InCheckout(t, module), append(os.Environ(), "CGO_ENABLED=0")
	Run(t, build)
	return binary
}

// InCheckout returns the full path of one that is relative to the checkout.
func InCheckout(t testing.TB, path string) string {
	t.Helper()
	root, err := localaws.Root()
	Check(t, err)
	return filepath.Join(root, path)
}

// Run runs a command that must succeed, and returns its standard output.
func Run(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	out, err := cmd.Output()
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Output does not wrap it.
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, exit.Stderr)
	}
	Check(t, err)
	return out
}

// Check ends the benchmark at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Process is a running program.
type Process struct {
	cmd *exec.Cmd
	// Stop interrupts it, and returns the processor time that it and its children used.
	Stop func() time.Duration
}

// Start runs a program until Stop, or the end of the benchmark.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	Check(t, cmd.Start())
	p := &Process{cmd: cmd, Stop: sync.OnceValue(func() time.Duration {
		_ = cmd.Process.Signal(syscall.SIGINT) // It may have ended already.
		_ = cmd.Wait()                         // The signal is the expected outcome.
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	})}
	t.Cleanup(func() { p.Stop() })
	return p
}

// ResidentMB is the memory that the process holds now. It needs Linux.
func (p *Process) ResidentMB(t testing.TB) float64 { return p.status(t, "VmRSS") }

// PeakMB is the most that it has held, which is what Lambda reports.
func (p *Process) PeakMB(t testing.TB) float64 { return p.status(t, "VmHWM") }

func (p *Process) status(t testing.TB, field string) float64 {
	mb, err := statusMB(p.cmd, field)
	Check(t, err)
	return mb
}

func statusMB(cmd *exec.Cmd, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, fmt.Errorf("%v has ended", cmd)
	}
	kB, err := strconv.ParseFloat(string(match[1]), 64)
	return kB / 1024, err
}
