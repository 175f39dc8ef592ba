package notify

import (
	"context"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Styles are the values of Settings.Terminal.
var Styles = []string{"auto", "osc9", "osc777", "off"}

// Sequence is what makes the terminal show a note, or "" if that is turned off. A
// terminal that knows no such sequence ignores it.
func (s Settings) Sequence(note Note) string {
	var sequence string
	switch s.style() {
	case "osc9":
		sequence = ansi.Notify(note.line())
	case "osc777":
		body := strings.TrimPrefix(note.line(), "ultraplan: ")
		sequence = ansi.URxvtExt("notify", "ultraplan", strings.ReplaceAll(body, ";", ","))
	default:
		return ""
	}
	// Over SSH, only TERM tells of a tmux on the user's side.
	switch {
	case s.Env.Get("TMUX") != "" || strings.HasPrefix(s.Env.Get("TERM"), "tmux"):
		return ansi.TmuxPassthrough(sequence)
	case s.Env.Get("STY") != "":
		return ansi.ScreenPassthrough(sequence, 0)
	}
	return sequence
}

// style picks one sequence, since a terminal that knows both would show the note twice.
func (s Settings) style() string {
	term := s.Env.Get("TERM")
	switch {
	case s.Terminal != "" && s.Terminal != "auto":
		return s.Terminal
	case term == "linux" || term == "dumb": // the console prints what it does not know
		return "off"
	case strings.HasPrefix(term, "rxvt"), strings.HasPrefix(term, "foot"), len(s.Env.Only("VTE_VERSION", "KONSOLE_VERSION")) > 0:
		return "osc777"
	}
	return "osc9"
}

// Pane is the tmux pane that this program runs in, if any. By default tmux passes no sequence on.
type Pane struct {
	Settings Settings

	once    sync.Once
	restore []string // the arguments that put the pane's option back
}

// Open has tmux pass on this pane's sequences, even while it is out of sight. Only the first call acts.
func (p *Pane) Open() {
	p.once.Do(func() {
		pane := p.Settings.Env.Get("TMUX_PANE")
		if pane == "" {
			return
		}
		const option = "allow-passthrough"
		was, err := p.tmux("show-options", "-p", "-v", "-t", pane, option)
		if err != nil {
			return // before tmux 3.3 there is no such option, and no need for it
		}
		p.restore = []string{"set-option", "-p", "-t", pane, option, was}
		if was == "" {
			p.restore = []string{"set-option", "-p", "-u", "-t", pane, option}
		}
		if _, err := p.tmux("set-option", "-p", "-t", pane, option, "all"); err != nil {
			_, _ = p.tmux("set-option", "-p", "-t", pane, option, "on") // tmux 3.3 knows no more; the bell still rings
		}
	})
}

// Close undoes Open, and keeps a later one from acting.
func (p *Pane) Close() {
	p.once.Do(func() {})
	if p.restore != nil {
		_, _ = p.tmux(p.restore...) // the pane may be gone
	}
}

func (p *Pane) tmux(arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Settings.Env.LookPath("tmux"), arguments...)
	cmd.Env = p.Settings.Env
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}
