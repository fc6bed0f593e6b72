package process

import (
	"os/exec"
	"time"
)

// RunForPeakMB runs a command, and returns the most memory that it was seen to have held. It needs Linux.
func RunForPeakMB(cmd *exec.Cmd) (peak float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return peak, err
		case <-time.After(5 * time.Millisecond):
			mb, _ := statusMB(cmd, "VmHWM") // It may just have ended.
			peak = max(peak, mb)
		}
	}
}
