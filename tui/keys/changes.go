package keys

var changing = newGroup(80, "The Changes tab")

// Keys for reading the code's changes. Those for searching and commenting work too.
var (
	NextUnnoticed = changing.bind("unnoticed", "Go to the next hunk that no test notices", ".")
	NextHunk      = changing.bind("next change", "Go to the next change, in this file or the next", "}")
	PreviousHunk  = changing.bind("previous change", "Go to the previous change", "{")
	NextFile      = changing.bind("next file", "Go to the next file", "l", "right")
	PreviousFile  = changing.bind("previous file", "Go to the previous file", "h", "left")
	ListFiles     = changing.bind("files", "List the files, and go to one", "F")
	WholeFile     = changing.bind("whole file", "Show the whole file, or only its changes", "enter")
	SideBySide    = changing.bind("side by side", "Switch between one column and two", "s")
	MarkSeen      = changing.bind("seen", "Mark the file as seen, and go to the next that is not", "space")
	ChooseScope   = changing.bind("steps", "Show one step's changes, or the whole change", "H")
	SinceSent     = changing.bind("since", "Show only what changed since your last follow-up, or all again", "d")
	RevertFile    = changing.bind("revert", "Take back all that the run did to this file", "u")
	DropHunk      = changing.bind("drop", "Take back the change under the cursor; the agent is told", "-")
	TakeIn        = changing.bind("in/out", "Take this file into the commit as it is, or leave it out", "i")
	ReviewCode    = changing.bind("review", "Have a fresh agent review the code against the plan", "V")
	Commit        = changing.bind("commit", "Commit the run's changes, and nothing else", "K")
)

var committing = newGroup(81, "Before a commit")

// Keys of the dialog that shows what would be committed.
var (
	CommitNow     = committing.bind("commit", "Commit; work that is not verified takes y alone", "enter", "y")
	CommitWith    = committing.bind("take in", "Take in the files that the commit seems to need", "i")
	CommitMessage = committing.bind("edit message", "Edit the message", "e")
	CommitPerStep = committing.bind("per step", "Switch between one commit and one for each step", "s")
	CommitBranch  = committing.bind("new branch", "Commit on a new branch", "b")
)
