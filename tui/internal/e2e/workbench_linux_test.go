package e2e

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"ultraplan/tui/internal/demo/shop"
)

func TestWorkbenchIsTakenOverFromAStalledTerminal(t *testing.T) {
	anyAgentWillDo(t)
	s := newShopRun(t)
	first := s.start(shop.Task)
	answerUpToTheLimit(first)
	first.Type("about for")
	first.WaitFor("about for")

	// With its output stopped, the program blocks on the next frame, as behind a dead link.
	tty, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", first.Pid()), os.O_WRONLY|unix.O_NOCTTY, 0)
	must(t, err)
	must(t, unix.IoctlSetInt(int(tty.Fd()), unix.TCXONC, unix.TCOOFF))
	must(t, tty.Close())
	first.Resize(100, 30)

	second := s.start()
	second.WaitFor("This plan is open in another terminal")
	second.Press("enter")
	second.WaitFor(askedForAnswers, "about for")
	if code := first.Wait(); code != 0 {
		t.Errorf("the stalled program ended with code %d", code)
	}
}
