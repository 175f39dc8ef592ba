package keys

var reading = newGroup(30, "Reading the plan")

// Keys for reading the plan and the code that it cites.
var (
	OpenReference   = reading.bind("code", "Show the code that this item cites", "enter")
	Definition      = reading.bind("definition", "In cited code, go between the cited line and the symbol's definition", "enter")
	EditFile        = reading.bind("edit", "Open the plan, or the cited code, in your editor at this line", "e")
	Search          = reading.bind("search", "Search; a capital makes case count", "/")
	NextMatch       = reading.bind("next match", "Go to the next match", "n")
	PreviousMatch   = reading.bind("previous match", "Go to the previous match", "N")
	Copy            = reading.bind("copy", "Copy the item or the selection, as source", "y")
	RawView         = reading.bind("source", "Switch between the rendered plan and its exact source", "s")
	ScrollRight     = reading.bind("scroll right", "Scroll a wide drawing to the right", "l", "right")
	ScrollLeft      = reading.bind("scroll left", "Scroll it to the left", "h", "left")
	NextFinding     = reading.bind("next finding", "Go to the next finding of the check", ".")
	PreviousFinding = reading.bind("previous finding", "Go to the previous finding", ",")
	Fix             = reading.bind("fix", "Apply the suggested fix, or choose the file for an ambiguous path", "f")
	Renumber        = reading.bind("renumber", "Renumber every reference whose code has moved", "#")
	MakeCommand     = reading.bind("command", "Make this check by hand a command; elsewhere, add the project's test command to a plan with none", "$")
	RunListed       = reading.bind("run it", "In the approval, have the verification run the command with that number", "1", "2", "3", "4", "5", "6", "7", "8", "9")
	MendReading     = reading.bind("mend", "Have the lead mend what is in doubt, and put another tool's plan into our format", "I")
	SendDrift       = reading.bind("send drift", "Send the references whose code has changed to the lead", "L")
)

var commenting = newGroup(31, "Commenting")

// Keys for comments on the plan's lines.
var (
	Comment       = commenting.bind("comment", "Comment on the item or the selection, or go on with its unsent comment", "c")
	SelectRange   = commenting.bind("select", "Start or end a selection of several items", "v")
	SaveComment   = commenting.bind("save", "Close the comment that you are typing, and keep it", "enter", "ctrl+s", "esc")
	EditComment   = commenting.bind("edit comment", "Edit a comment on this item; a sent one becomes unsent", "E")
	DeleteComment = commenting.bind("delete comment", "Delete a comment on this item", "D")
	ListComments  = commenting.bind("comments", "List the comments, and go to one", "C")
	SendComments  = commenting.bind("send comments", "Send the unsent comments to the lead as one batch", "S")
	CopyComments  = commenting.bind("copy comments", "Copy the unsent comments as markdown", "Y")
)

var revising = newGroup(32, "Revisions")

// Keys for the plan's revisions.
var (
	Diff           = revising.bind("diff", "Show what changed since you last looked; again, since approval", "d")
	NextChange     = revising.bind("next change", "Go to the next changed item", "}")
	PreviousChange = revising.bind("previous change", "Go to the previous changed item", "{")
	History        = revising.bind("history", "List the revisions, and read one", "H")
	OlderRevision  = revising.bind("older", "In the history, go to the revision before", "h", "left")
	NewerRevision  = revising.bind("newer", "In the history, go to the revision after", "l", "right")
	Restore        = revising.bind("restore", "Make the revision that you are reading the plan again", "u")
)
