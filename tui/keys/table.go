// Package keys is the one key table. Dispatch, the footer, the list of actions and
// the manual are all made from it.
package keys

// Binding is a row of the table: a meaning, with the keys that have it on every screen.
type Binding struct {
	Keys  []string // as Bubble Tea spells them; the footer shows the first. A rare action has none
	Label string   // a word or two, which a screen may make more exact
	Help  string   // a line that holds wherever the binding is used, or "" where only a label can tell
}

var table []Binding

func bind(label, help string, keys ...string) Binding {
	b := Binding{Keys: keys, Label: label, Help: help}
	table = append(table, b)
	return b
}

// Key is what to type for the binding: its first key, or the search that finds it.
func (b Binding) Key() string {
	if len(b.Keys) == 0 {
		return Help.Keys[0] + b.Label
	}
	return b.Keys[0]
}

// As gives the binding with a more exact label.
func (b Binding) As(label string) Binding {
	b.Label = label
	return b
}

// On gives the binding with other keys, as for a text field, where a letter is text.
func (b Binding) On(keys ...string) Binding {
	b.Keys = keys
	return b
}

// Keys of the frame. Those without ctrl are off while a text field has the focus.
var (
	Help      = bind("actions", "List what can be done now", "?")
	Back      = bind("back", "Go back or cancel, one level", "esc")
	Quit      = bind("quit", "Quit; the plan and its work are saved", "q")
	Interrupt = bind("quit at once", "Quit, from a text field too", "ctrl+c")
	Suspend   = bind("suspend", "Suspend to the shell", "ctrl+z")
)

// Keys that move.
var (
	Down           = bind("down", "Move down", "j", "down")
	Up             = bind("up", "Move up", "k", "up")
	Left           = bind("left", "", "h", "left")
	Right          = bind("right", "", "l", "right")
	PageDown       = bind("page down", "Move down half a page", "ctrl+d", "pgdown")
	PageUp         = bind("page up", "Move up half a page", "ctrl+u", "pgup")
	Top            = bind("top", "Go to the top", "g", "home")
	Bottom         = bind("bottom", "Go to the bottom", "G", "end")
	Search         = bind("search", "", "/")
	Next           = bind("next", "", ".")
	Previous       = bind("previous", "", ",")
	NextChange     = bind("next change", "Go to the next lines that changed", "}")
	PreviousChange = bind("previous change", "Go to the previous lines that changed", "{")
	Warning        = bind("warnings", "Go to the next thing to beware of", "!")
	Tab            = bind("tabs", "", "1", "2", "3", "4", "5", "6")
	NextTab        = bind("next tab", "Go one tab to the right", "]")
	PreviousTab    = bind("previous tab", "Go one tab to the left", "[")
	SwapPane       = bind("other pane", "", "tab")
	Files          = bind("files", "List the changed files, and go to one", "F")
	Plans          = bind("plans", "Go to the board of all plans; this one goes on working", "P")
)

// Keys that answer, and those of text fields.
var (
	Yes      = bind("yes", "Say yes", "y")
	No       = bind("no", "Say no", "n")
	Always   = bind("always here", "Allow it always in this repository", "A")
	Submit   = bind("submit", "Submit the text", "enter", "ctrl+s")
	Newline  = bind("new line", "Start a new line in the text", "ctrl+j", "shift+enter", "alt+enter")
	EditText = bind("editor", "Open the text, with its pastes, in your editor", "ctrl+g")
)

// Keys that act on what is selected.
var (
	Open     = bind("open", "", "enter")
	Toggle   = bind("tick", "", "space")
	Select   = bind("select", "Start or end a selection of several lines", "V")
	Edit     = bind("edit", "Change the text yourself", "e")
	Add      = bind("add", "", "+")
	Drop     = bind("drop", "", "-")
	Delete   = bind("delete", "Delete what is selected", "D")
	Undo     = bind("undo", "Take the change back, and restore what was there", "u")
	Redo     = bind("redo", "Take back the last undo", "U")
	Copy     = bind("copy", "Copy to your terminal's clipboard", "Y")
	Fix      = bind("fix", "Apply the suggestion, or hand the failure to the agent", "f")
	MoveRule = bind("allow/ask/deny", "Move the rule to the next of these lists", ">")
	TakeIn   = bind("take in", "Change whether the commit takes a file", "i")
)

// Keys that change what is on show.
var (
	Switch  = bind("other view", "", "s")
	Diff    = bind("diff", "Show only what has changed lately, or all again", "d")
	History = bind("history", "List the revisions or the steps, and read one", "H")
	Zoom    = bind("output", "Give the pane to the activity, with all output unfolded", "z")
	Report  = bind("report", "Read the report, with the text for a pull request", "o")
)

// Keys for comments, and for mending a plan.
var (
	Comment      = bind("comment", "Comment on these lines, or go on with their unsent comment", "c")
	ListComments = bind("comments", "List the comments, and go to one", "C")
	SendComments = bind("send comments", "Hand over the unsent comments as one batch", "S")
	MakeCommand  = bind("command", "Add a command to the verification", "$")
	MendReading  = bind("mend", "Have the lead mend what is in doubt, or another tool's format", "I")
	Renumber     = bind("renumber", "Renumber every reference whose code has moved", "#")
	SendDrift    = bind("send drift", "Send the lead the references whose code has changed", "L")
)

// Keys that drive the work.
var (
	Message       = bind("message", "Ask the agent a question, or for a change", "m")
	Review        = bind("review", "Have a fresh agent look for faults", "R")
	Approve       = bind("approve", "Agree to this as it stands", "a")
	Start         = bind("start", "Start, or go on from the first open step", "x")
	Pause         = bind("pause", "Interrupt the work, or the wait for a usage limit", "p")
	Retry         = bind("retry", "Try again, or go on after a stop", "r", "ctrl+r")
	Replan        = bind("back to planning", "Plan the remaining steps anew", "b")
	Verify        = bind("verify", "Run the plan's commands on the files as they are", "v")
	VerifyOutside = bind("verify outside", "Run the verification once outside the sandbox", "O")
	Commit        = bind("commit", "Commit the run's changes, and nothing else", "K")
	NextStage     = bind("next stage", "Plan the task's next stage, once this one is committed", "J")
	Branch        = bind("branch", "Give the work a branch of its own, or finish that", "B")
	InWorktree    = bind("in a worktree", "Plan the typed task in a new worktree", "ctrl+t")
	Watch         = bind("watch", "Watch a plan that another process has open", "w")
	TakeOver      = bind("take over", "Take the plan over from the other process", "T")
	Outlive       = bind("leave it running", "Let the work go on without this terminal", "Z")
)

// Rare actions, which are run from the list.
var (
	Mouse       = bind("mouse", "Give the mouse to the terminal, to select text, or take it back")
	NewTask     = bind("new task", "Describe another change; this plan can be resumed later")
	Reference   = bind("reference", "Start a new plan with the selected one as context")
	Models      = bind("models", "Show and change the model of each role")
	Resize      = bind("size", "Change the size of the task, and with it the number of agents")
	Deepen      = bind("full run", "Give a quick plan an interview, explorers and designers")
	GoAlone     = bind("outline", "After a failure, go on without the agent")
	EditComment = bind("edit comment", "Edit a comment on these lines; a sent one becomes unsent")
	CopyBatch   = bind("copy comments", "Copy the unsent comments as markdown")
	EditStages  = bind("stages", "Edit, reorder or drop the later stages")
	Discover    = bind("web search", "Have the agent search the web for skills and tools")
	ToggleAll   = bind("toggle all", "Switch all the shown entries of this list off, or on")
	StopAfter   = bind("stop after", "Stop once the selected step is done, and verify the work so far")
	Evidence    = bind("evidence", "Look for the test that notices each hunk, and run the old tests")
	UndoAll     = bind("undo all", "Take back all that the run changed")
)
