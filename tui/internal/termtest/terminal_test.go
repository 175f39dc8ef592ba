package termtest_test

import (
	"os/exec"
	"strings"
	"testing"

	"ultraplan/tui/internal/termtest"
)

func TestDrivesAProgram(t *testing.T) {
	script := `printf '\033]2;hello\007\007name? '; read name; echo "got $name at $(stty size)"; exit 3`
	term := termtest.Start(t, exec.Command("sh", "-c", script), termtest.Options{})
	term.WaitFor("name?")
	term.Resize(60, 20)
	term.Type("abx")
	term.Press("backspace", "c", "enter")
	term.WaitRow("got abc", "20 60")
	if code := term.Wait(); code != 3 {
		t.Errorf("exit code %d, want 3", code)
	}
	if term.Title() != "hello" || term.Bells() != 1 || !strings.HasPrefix(term.Raw(), "\x1b]2;") {
		t.Errorf("title %q and %d bells from %q", term.Title(), term.Bells(), term.Raw())
	}
}

func TestKill(t *testing.T) {
	term := termtest.Start(t, exec.Command("cat"), termtest.Options{})
	term.Kill()
	if code := term.Wait(); code != -1 {
		t.Errorf("exit code %d, want -1", code)
	}
}

func TestAFrameForATallerTerminalDoesNoHarm(t *testing.T) {
	term := termtest.Start(t, exec.Command("sh", "-c", `printf '\033[3;18r\033[2Tdrawn'; cat`), termtest.Options{Width: 60, Height: 16})
	term.WaitFor("drawn")
}

func TestAFrameForATallerTerminalStillEndsItsScrollingRegion(t *testing.T) {
	term := termtest.Start(t, exec.Command("sh", "-c", `printf '\033[2;3r\033[1;50rone\ntwo\nthree\nfour\nend'; cat`), termtest.Options{Width: 60, Height: 16})
	term.WaitFor("end")
	if got := strings.Fields(term.Screen()); strings.Join(got, " ") != "one two three four end" {
		t.Errorf("the screen shows %q", got)
	}
}
