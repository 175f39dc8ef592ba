package frame

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"ultraplan/agent/environ"
	"ultraplan/tui/keys"
	"ultraplan/tui/notify"
	"ultraplan/tui/theme"
	"ultraplan/tui/widget"
)

// Options are the user's settings for the frame.
type Options struct {
	Theme  string // dark or light; empty or auto asks the terminal
	Notify notify.Settings
	// Terminal, if not nil, is used in place of the process's own. Notify.Env is then its environment.
	Terminal *os.File
}

// Run shows a screen until it returns tea.Quit or the user quits. The error is
// context.Canceled after ctrl+c or the end of ctx. A screen that must ask before
// quitting lists its own action for keys.Quit. However it ends, every command has run when Run returns.
func Run(ctx context.Context, host *Host, screen Screen, options Options) error {
	host.ctx, host.terminal, host.env = ctx, options.Terminal, options.Notify.Env
	m := &model{host: host, screen: screen, theme: theme.New(options.Theme != "light"), mouse: true}
	m.caller = caller{ctx: ctx, settings: options.Notify, pane: &notify.Pane{Settings: options.Notify}}
	defer m.caller.pane.Close()
	m.askBackground = options.Theme == "" || options.Theme == "auto"
	if host.getenv("NO_COLOR") != "" {
		m.theme, m.askBackground = theme.Colourless(), false
	}
	settings := []tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithFPS(120)}
	if other := options.Terminal; other != nil {
		settings = append(settings, tea.WithInput(other), tea.WithOutput(other), tea.WithEnvironment(host.env))
	}
	program := tea.NewProgram(m, settings...)
	if options.Terminal != nil {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go followSize(ctx, options.Terminal.Fd(), program)
	}
	_, err := program.Run()
	unseen := host.Finish()
	switch {
	case errors.Is(err, tea.ErrProgramPanic):
		return errors.New("the screen crashed, with the trace above; your work is saved, so run the command again")
	case m.interrupted || ctx.Err() != nil:
		return context.Canceled
	}
	return errors.Join(err, unseen)
}

// followSize stands in for the signal that only a terminal's own processes get.
func followSize(ctx context.Context, terminal uintptr, program *tea.Program) {
	var last tea.WindowSizeMsg
	for ctx.Err() == nil {
		width, height, err := term.GetSize(terminal)
		if size := (tea.WindowSizeMsg{Width: width, Height: height}); err == nil && size != last {
			last = size
			program.Send(size)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

type model struct {
	host          *Host
	screen        Screen
	theme         theme.Theme
	width, height int
	askBackground bool
	mouse         bool
	beating       bool
	rang          bool
	caller        caller
	interrupted   bool
	drawn         tea.View // the last frame
	keepsFrame    bool     // that frame stays for now
}

type (
	beat     struct{}
	frameDue struct{}
)

func (m *model) Init() tea.Cmd {
	if m.askBackground {
		return tea.Batch(m.screen.Init(), tea.RequestBackgroundColor)
	}
	return m.screen.Init()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmds := []tea.Cmd{m.route(msg), m.screen.Refresh()}
	for len(m.host.heldInput) > 0 && !m.host.holding() {
		held := m.host.heldInput[0]
		m.host.heldInput = m.host.heldInput[1:]
		cmds = append(cmds, m.route(held), m.screen.Refresh())
	}
	delay := m.host.frameDelay()
	m.keepsFrame = delay > 0
	if m.keepsFrame {
		cmds = append(cmds, tea.Tick(delay, func(time.Time) tea.Msg { return frameDue{} }))
	}
	return m, tea.Batch(append(cmds, m.followStatus(), m.host.takePending())...)
}

// waitsItsTurn reports whether a message is input that must not overtake a key that waits. Only ctrl+c may.
func (m *model) waitsItsTurn(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.host.holding() && !slices.Contains(keys.Interrupt.Keys, msg.String())
	case tea.PasteMsg, tea.MouseWheelMsg:
		return m.host.holding()
	}
	return false
}

func (m *model) route(msg tea.Msg) tea.Cmd {
	if m.waitsItsTurn(msg) {
		m.host.heldInput = append(m.host.heldInput, msg)
		return nil
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if m.height > 0 && msg.Height > m.height {
			// A frame for the old size may have come after the change, and left the terminal scrolling only that part.
			m.host.Later(tea.Sequence(tea.Raw(ansi.SaveCursor+ansi.SetTopBottomMargins(0, 0)+ansi.RestoreCursor), tea.ClearScreen))
		}
		m.width = msg.Width
		m.height = msg.Height
		m.host.columns = msg.Width
		return m.layout()
	case tea.BackgroundColorMsg:
		if next := theme.New(msg.IsDark()); m.askBackground && !next.Same(m.theme) {
			m.theme = next
			return m.layout()
		}
	case beat:
		m.beating = false
	case commandOver:
		ended := m.host.takeOldest()
		return tea.Batch(m.screen.Refresh(), ended.end())
	case callback:
		return msg()
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg, tea.MouseWheelMsg:
		return m.input(msg)
	case frameDue, tea.MouseMsg, tea.KeyReleaseMsg:
	default:
		return m.screen.Update(msg)
	}
	return nil
}

func (m *model) layout() tea.Cmd {
	m.host.theme = m.theme
	width, height := max(m.width, minWidth), max(m.height, minHeight)
	return m.screen.Layout(Area{Theme: m.theme, Width: width, Height: height - chromeRows, Focused: true})
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.host.message = ""
	action, ok := keys.Find(m.actions(), key.String())
	switch {
	case !ok:
		return m.input(key)
	case action.Off != "" && m.host.Pending():
		// A command that is on its way may turn the key on.
		return m.host.Settled(func() tea.Cmd { return m.press(key) })
	case action.Off != "":
		m.host.Say(action.Off)
		return nil
	}
	// Several terminals can show one process. A commit is signed by the login of the one that asks for it.
	environ.AdoptLogin(m.host.env)
	return action.Run(key.String())
}

// input hands on what is not an action: typing, a paste or the wheel.
func (m *model) input(msg tea.Msg) tea.Cmd {
	if m.host.modal != nil {
		m.host.modal.update(msg)
		return nil
	}
	if _, key := msg.(tea.KeyPressMsg); !key || m.screen.Typing() {
		return m.screen.Update(msg)
	}
	return nil
}

func (m *model) actions() []keys.Action {
	always := []keys.Action{
		keys.Interrupt.Do(func() tea.Cmd {
			m.interrupted = true
			return tea.Quit
		}).Hidden(),
		keys.Suspend.Do(m.host.suspend).Hidden().Unless(m.host.terminal != nil, "this plan runs in another process; quitting leaves it running"),
	}
	switch {
	case m.host.modal != nil:
		return append(m.host.modal.actions(), always...)
	case m.screen.Typing():
		return append(m.screen.Actions(), always...)
	}
	return append(append(
		m.screen.Actions(),
		keys.Help.Call(m.showHelp),
		keys.Quit.Do(func() tea.Cmd { return m.host.Leave(func() tea.Cmd { return tea.Quit }) }),
		keys.Mouse.Call(m.toggleMouse).Hidden(),
	), always...)
}

func (m *model) toggleMouse() {
	m.mouse = !m.mouse
	if m.mouse {
		m.host.Say("the wheel scrolls the panes again")
	} else {
		m.host.Say("the terminal has the mouse, so you can select text; " + keys.Mouse.Key() + " takes it back")
	}
}

// followStatus keeps the spinner turning, and rings once when the user is needed.
func (m *model) followStatus() tea.Cmd {
	var cmds []tea.Cmd
	status := m.screen.Status()
	if status.Busy && !m.beating {
		m.beating = true
		cmds = append(cmds, tea.Tick(widget.Beat, func(time.Time) tea.Msg { return beat{} }))
	}
	if status.NeedsUser && !m.rang {
		cmds = append(cmds, tea.Raw("\a"))
	}
	m.rang = status.NeedsUser
	for _, note := range m.host.notes {
		cmds = append(cmds, tea.Raw("\a"), m.caller.call(note, m.host))
	}
	m.host.notes = nil
	return tea.Batch(append(cmds, m.caller.follow(status, m.host))...)
}
