package keys

var everywhere = newGroup(0, "Everywhere")

// Keys of the shell. Those without ctrl are off while a text field has the focus.
var (
	Help      = everywhere.bind("help", "Show the keys that work here", "?")
	Back      = everywhere.bind("back", "Go back or cancel, one level", "esc")
	Quit      = everywhere.bind("quit", "Quit", "q")
	Interrupt = everywhere.bind("quit", "Quit at once, from a text field too", "ctrl+c")
	Suspend   = everywhere.bind("suspend", "Suspend to the shell", "ctrl+z")
	Mouse     = everywhere.bind("mouse", "Give the mouse to the terminal, to select text, or take it back", "M")
)

var moving = newGroup(1, "Moving")

// Keys of every list and text.
var (
	Down     = moving.bind("down", "Move down", "j", "down")
	Up       = moving.bind("up", "Move up", "k", "up")
	PageDown = moving.bind("page down", "Move down half a page", "ctrl+d", "pgdown")
	PageUp   = moving.bind("page up", "Move up half a page", "ctrl+u", "pgup")
	Top      = moving.bind("top", "Go to the top", "g", "home")
	Bottom   = moving.bind("bottom", "Go to the bottom", "G", "end")
)

var dialogs = newGroup(2, "Dialogs and text fields")

// Keys of dialogs and text fields.
var (
	Yes          = dialogs.bind("yes", "Say yes", "y")
	No           = dialogs.bind("no", "Say no", "n")
	Pick         = dialogs.bind("choose", "Choose the selected row", "enter")
	Submit       = dialogs.bind("submit", "Submit the text", "enter", "ctrl+s")
	Newline      = dialogs.bind("new line", "Start a new line in the text", "ctrl+j", "shift+enter", "alt+enter")
	EditText     = dialogs.bind("editor", "Open the text, with its pastes, in your editor", "ctrl+g")
	TakeName     = dialogs.bind("take it", "After an @, take the selected file, folder or symbol", "tab", "enter")
	NextName     = dialogs.bind("next", "Select the next of those", "down", "ctrl+n")
	PreviousName = dialogs.bind("previous", "Select the previous", "up", "ctrl+p")
)
