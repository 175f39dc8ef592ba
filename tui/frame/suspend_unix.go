//go:build unix

package frame

import (
	"os"
	"os/signal"
	"syscall"
)

// suspend gives the terminal back to the user's shell until the job is continued.
func (h *Host) suspend() {
	h.WithTerminal(stopJob, func(err error) { h.Fail(err) })
}

// stopJob stops the process group while no child is being started, which tea.Suspend
// does not see to. A child that stops before its exec keeps this process from stopping,
// and the user's shell would wait for ever.
func stopJob() error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
		return err
	}
	<-continued
	return nil
}
