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

// Run shows a screen until it calls Host.Quit or the user quits. The error is
// context.Canceled after ctrl+c or the end of ctx. A screen that must ask before
// quitting lists its own action for keys.Quit. However it ends, every command has run when Run returns.
func Run(ctx context.Context, host *Host, screen Screen, options Options) error {
	host.ctx, host.terminal, host.env = ctx, options.Terminal, options.Notify.Env
	m := &model{host: host, screen: screen, theme: theme.New(options.Theme != "light"), mouse: true}
	host.caller.pane.Settings = options.Notify
	defer host.caller.pane.Close()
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
	interrupted   bool
	drawn         tea.View // the last frame
	moreStatus    int      // the rows that the status takes beyond its first
	keepsFrame    bool     // that frame stays for now
}

func (m *model) Init() tea.Cmd {
	m.screen.Init()
	if m.askBackground {
		m.host.later(tea.RequestBackgroundColor)
	}
	return m.host.TakePending()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.route(msg)
	for len(m.host.heldInput) > 0 && !m.host.holding() {
		held := m.host.heldInput[0]
		m.host.heldInput = m.host.heldInput[1:]
		m.route(held)
	}
	delay := m.host.frameDelay()
	m.keepsFrame = delay > 0
	if m.keepsFrame {
		m.host.later(tea.Tick(delay, func(time.Time) tea.Msg { return callback(func() {}) }))
	}
	m.followStatus()
	m.makeRoomForStatus()
	return m, m.host.TakePending()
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

// route deals with a message, and has the screen catch up.
func (m *model) route(msg tea.Msg) {
	defer m.screen.Refresh()
	if m.waitsItsTurn(msg) {
		m.host.heldInput = append(m.host.heldInput, msg)
		return
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if m.height > 0 && msg.Height > m.height {
			// A frame for the old size may have come after the change, and left the terminal scrolling only that part.
			m.host.later(tea.Sequence(tea.Raw(ansi.SaveCursor+ansi.SetTopBottomMargins(0, 0)+ansi.RestoreCursor), tea.ClearScreen))
		}
		m.width, m.height = msg.Width, msg.Height
		m.layout()
	case tea.BackgroundColorMsg:
		if next := theme.New(msg.IsDark()); m.askBackground && !next.Same(m.theme) {
			m.theme = next
			m.layout()
		}
	case commandOver:
		ended := m.host.takeOldest()
		m.screen.Refresh()
		ended.end()
	case callback:
		msg()
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg, tea.MouseWheelMsg:
		m.input(msg)
	}
}

func (m *model) layout() {
	m.host.theme, m.host.columns = m.theme, m.width
	width, height := max(m.width, minWidth), max(m.height, minHeight)
	m.screen.Layout(Area{Theme: m.theme, Width: width, Height: height - chromeRows - m.moreStatus, Focused: true})
}

func (m *model) makeRoomForStatus() {
	if more := len(m.ownStatusRows()) - 1; m.width > 0 && more != m.moreStatus {
		m.moreStatus = more
		m.layout()
	}
}

func (m *model) press(key tea.KeyPressMsg) {
	m.host.message = ""
	if m.host.releaseAnswer(key.Text) {
		return
	}
	action, ok := keys.Find(m.actions(), key.String())
	_, inDialog := m.host.modal.(*dialogModal)
	onScreen := m.host.modal == nil && !m.screen.Typing()
	m.host.typing.note(key.Text, onScreen, time.Now())
	switch {
	case !ok && (onScreen || inDialog):
		m.host.typing.last = time.Now()
	case !ok:
		m.input(key)
	case action.Off != "" && m.host.Pending():
		// A command that is on its way may turn the key on.
		m.host.Settled(func() { m.press(key) })
	case action.Off != "":
		m.host.Say(action.Off)
	default:
		// Several terminals can show one process. A commit is signed by the login of the one that asks for it.
		environ.AdoptLogin(m.host.env)
		action.Run()
	}
}

// input hands on what is not an action: typing, a paste or the wheel.
func (m *model) input(msg tea.Msg) {
	if m.host.modal != nil {
		m.host.modal.update(msg)
	} else {
		m.screen.Update(msg)
	}
}

func (m *model) actions() []keys.Action {
	switch {
	case m.host.modal != nil:
		return append(m.host.modal.actions(), m.controlActions()...)
	case m.screen.Typing():
		return append(m.screen.Actions(), m.controlActions()...)
	}
	return append(m.screenActions(), keys.Help.Do(func() { m.host.modal = newActionList(m.host, m.screenActions) }))
}

// screenActions are those of a screen on which nothing is being typed.
func (m *model) screenActions() []keys.Action {
	own := []keys.Action{keys.Quit.Do(func() { m.host.Leave(m.host.Quit) }), keys.Mouse.Do(m.toggleMouse).Hidden()}
	return slices.Concat(m.screen.Actions(), own, m.controlActions())
}

// controlActions work in dialogs and text fields too.
func (m *model) controlActions() []keys.Action {
	return []keys.Action{
		keys.Interrupt.Do(func() {
			m.interrupted = true
			m.host.Quit()
		}).Hidden(),
		keys.Suspend.Do(m.host.suspend).Hidden().Unless(m.host.terminal != nil, "this plan runs in another process; quitting leaves it running"),
	}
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
func (m *model) followStatus() {
	status := m.screen.Status()
	if status.Busy && !m.beating {
		m.beating = true
		m.host.Do(func() { time.Sleep(widget.Beat) }, func() { m.beating = false })
	}
	if status.NeedsUser && !m.rang {
		m.host.later(tea.Raw("\a"))
	}
	m.rang = status.NeedsUser
	m.host.callIfDue(status)
}
