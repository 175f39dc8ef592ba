//go:build unix

package frame

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"

	"ultraplan/tui/internal/termtest"
	"ultraplan/tui/keys"
)

// asScreen makes the test binary run a probe in the shell.
const asScreen = "SHELL_TEST_SCREEN"

func TestMain(m *testing.M) {
	if os.Getenv(asScreen) == "" {
		os.Exit(m.Run())
	}
	host := &Host{}
	p := &probe{host: host, shown: "ready", disk: make(chan os.Signal, 1)}
	signal.Notify(p.disk, unix.SIGUSR1)
	err := Run(context.Background(), host, Alone("probe", "\x1b[2J", p), Options{})
	fmt.Println("ended with:", err, "having written", p.written)
	// Only a terminal that is out of raw mode hands over a line that ends in a return.
	line := make([]byte, 80)
	n, _ := unix.Read(0, line)
	fmt.Printf("then read %q\n", line[:n])
}

// probe is a pane with a key for each thing that the shell offers.
type probe struct {
	Base
	host   *Host
	shown  string
	status Status

	disk    chan os.Signal // lets a blocked write go on
	written []string       // by commands alone
	saved   bool
}

func (p *probe) Update(tea.Msg) {}
func (p *probe) Status() Status { return p.status }
func (p *probe) Title() string  { return "Probe" }
func (p *probe) View() string   { return p.shown }

func (p *probe) show(text string) { p.shown = text }

func (p *probe) Actions() []keys.Action {
	key := func(key, label string) keys.Binding {
		return keys.Binding{Keys: []string{key}, Label: label, Help: "Try " + label}
	}
	prompt := Prompt{Title: "Your name", OnSubmit: func(name string) error {
		if name == "" {
			return errors.New("a name is needed")
		}
		p.show("named " + name)
		return nil
	}}
	items := []string{"tea", "pot"}
	picked := func(item string) { p.show(fmt.Sprint("picked ", slices.Index(items, item))) }
	return []keys.Action{
		key("c", "confirm").Do(func() { p.host.Confirm("Sure?", "", "do it", func() { p.show(p.shown + " confirmed") }) }),
		key("o", "off").Do(func() { p.show("ran") }).Unless(true, "not today"),
		key("p", "prompt").Do(func() { p.host.Ask(prompt) }),
		key("l", "list").Do(func() { Choose(p.host, "Pick", items, 0, strings.ToLower, picked) }),
		key("w", "wait").Do(func() {
			p.status = Status{Text: fmt.Sprint("waiting: ", !p.status.NeedsUser), NeedsUser: !p.status.NeedsUser}
		}),
		key("e", "edit").Do(func() { p.host.Edit("plan.md", 0, nil) }),
		key("b", "block").Do(func() {
			p.host.CommandThen(func() error {
				<-p.disk
				return p.write("first")()
			}, func(error) {
				p.saved = true
				p.show("saved")
			})
		}).Hidden(),
		p.host.Action(key("s", "save"), p.write("second")).Hidden(),
		p.host.Action(key("f", "fail"), func() error { return errors.New("the disk is full") }).Hidden(),
		p.host.Action(key("Z", "panic in turn"), func() error { panic("in the queue") }).Hidden(),
		key("v", "verify").Do(func() { p.show(p.shown + " verified") }).Unless(!p.saved, "nothing is saved").Hidden(),
		key("m", "move").Do(func() { p.show(p.shown + " moved") }).Hidden(),
		key("x", "panic").Do(func() { panic("in a key") }),
		key("X", "panic later").Do(func() { p.host.Do(func() { panic("in a command") }, func() {}) }),
	}
}

func (p *probe) write(what string) func() error {
	return func() error {
		p.written = append(p.written, what)
		return nil
	}
}

func unblock(t *testing.T, term *termtest.Terminal) {
	if err := unix.Kill(term.Pid(), unix.SIGUSR1); err != nil {
		t.Fatal(err)
	}
}

func startProbe(t *testing.T) *termtest.Terminal {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self)
	cmd.Env = []string{asScreen + "=1", "TERM=xterm-256color", "EDITOR=/no/such/editor", "GORACE=atexit_sleep_ms=0"}
	term := termtest.Start(t, cmd, termtest.Options{Width: 120, Height: 40})
	term.WaitFor("ready")
	return term
}

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	for key, want := range map[string]string{"q": "<nil>", "ctrl+c": "context canceled", "x": "the screen crashed", "X": "the screen crashed", "Z": "the screen crashed"} {
		t.Run(key, func(t *testing.T) {
			term := startProbe(t)
			term.Press(key)
			term.WaitFor("ended with: " + want)
			term.Type("ok\r")
			term.WaitFor(`then read "ok\n"`)
			raw := term.Raw()
			undone := func(do, undo string) bool { return strings.LastIndex(raw, undo) > strings.LastIndex(raw, do) }
			if term.AltScreen() || !undone("\x1b[?25l", "\x1b[?25h") || !undone("\x1b[?1002h", "\x1b[?1002l") {
				t.Errorf("the screen, the cursor or the mouse was not given back:\n%q", raw)
			}
		})
	}
}

func TestAFrameComesWhileAWriteIsBlockedAndNoCommandIsLost(t *testing.T) {
	for key, want := range map[string]string{"q": "<nil>", "ctrl+c": "context canceled"} {
		t.Run(key, func(t *testing.T) {
			term := startProbe(t)
			term.Press("b", "s", "m")
			term.WaitFor("ready moved")
			term.Press(key)
			term.WaitUntil("it is leaving", func() bool { return !term.AltScreen() || strings.Contains(term.Screen(), "Saving…") })
			unblock(t, term)
			term.WaitFor("ended with: " + want + " having written [first second]")
		})
	}
}

func TestAKeyThatACommandTurnsOnWaitsForIt(t *testing.T) {
	term := startProbe(t)
	term.Press("b", "m")
	term.WaitFor("ready moved")
	term.Press("v", "m")
	unblock(t, term)
	term.WaitFor("saved verified moved")
}

func TestAFailureIsSeenBeforeQuitting(t *testing.T) {
	term := startProbe(t)
	term.Press("b", "f", "q")
	term.WaitFor("Saving…")
	unblock(t, term)
	term.WaitFor("the disk is full")
	term.Press("m")
	term.WaitFor("saved moved")
}

func TestAKeyThatIsOffSaysWhy(t *testing.T) {
	term := startProbe(t)
	term.WaitFor("c confirm  p prompt")
	term.Press("o")
	term.WaitFor("› not today", "ready")
	term.Press("?")
	term.WaitFor("What can be done now", "Try confirm", "Suspend to the shell")
	if strings.Contains(term.Screen(), "Try off") {
		t.Errorf("an action that is off is listed unasked:\n%s", term.Screen())
	}
	term.Type("off")
	term.Press("enter")
	term.WaitFor("Not now: not today", "› not today")
	term.Press("esc")
	term.WaitGone("What can be done now")
	term.Press("?")
	term.Type("mouse")
	term.Press("enter")
	term.WaitFor("the terminal has the mouse")
	term.Resize(50, 14)
	term.WaitGone("panic later")
	term.WaitRow("c confirm", "? actions")
}

func TestKeysTypedAheadReachTheRightDialog(t *testing.T) {
	term := startProbe(t)
	term.Press("c", "n", "c", "esc", "c", "y", "w")
	term.WaitFor("ready confirmed ", "waiting: true")
	if strings.Count(term.Screen(), "confirmed") != 1 {
		t.Errorf("a refusal counted as a yes:\n%s", term.Screen())
	}
	term.Press("l", "j", "j", "enter")
	term.WaitFor("picked 1")
}

func TestAnAnswerThatWasTypedAheadOfItsQuestionIsNotTaken(t *testing.T) {
	host, answered := &Host{}, 0
	yes := host.Deliberately([]keys.Action{keys.Yes.Do(func() { answered++ })})[0]
	host.typing.last = time.Now().Add(time.Hour)
	yes.Run()
	if answered != 0 || !strings.Contains(host.message, "press the key again") {
		t.Errorf("it was answered %d times, and says %q", answered, host.message)
	}
	host.typing.last = time.Time{}
	yes.Run()
	if answered != 1 {
		t.Errorf("a deliberate key answered %d times", answered)
	}
}

func TestAPromptTakesLettersAndOutlivesAnError(t *testing.T) {
	term := startProbe(t)
	term.Press("p", "enter")
	term.WaitFor("Your name", "✗ a name is needed")
	term.Press("q", "?", "space", "enter")
	term.WaitFor("named q?")
}

func TestTheBellRingsOnceForEachWait(t *testing.T) {
	term := startProbe(t)
	for rung := 1; rung <= 2; rung++ {
		term.Press("w", "o")
		term.WaitUntil("the user is called", func() bool {
			return term.Bells() == rung && strings.HasPrefix(term.Title(), "[input needed] ultraplan: probe <U+001B>")
		})
		term.Press("w")
		term.WaitUntil("the call ends", func() bool { return term.Bells() == rung && strings.HasPrefix(term.Title(), "ultraplan") })
	}
}

func TestAMissingEditorIsExplained(t *testing.T) {
	term := startProbe(t)
	term.Press("e")
	term.WaitFor("the editor /no/such/editor", "check $VISUAL and $EDITOR", "ready")
}

func TestEditorCommand(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("EDITOR", "")
	for setting, want := range map[string][]string{
		"vim":                     {"vim", "+7", "/a plan.md"},
		"code --wait":             {"code", "--wait", "--goto", "/a plan.md:7"},
		`"/my tools/hx" -c 'a b'`: {"/my tools/hx", "-c", "a b", "/a plan.md:7"},
		"vim $(touch x)":          nil,
		"":                        nil,
	} {
		t.Setenv("VISUAL", setting)
		if got, err := editorCommand(os.Getenv, "/a plan.md", 7); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q gives %q, %v", setting, got, err)
		}
	}
}

func TestTheLettersOfAWordAnswerNoDialog(t *testing.T) {
	for _, word := range []string{"zcy", "wcy", "czy"} {
		t.Run(word, func(t *testing.T) {
			term := startProbe(t)
			term.Type(word)
			term.WaitFor("You were typing")
			if strings.Contains(term.Screen(), "confirmed") {
				t.Errorf("%q confirms:\n%s", word, term.Screen())
			}
		})
	}
}
