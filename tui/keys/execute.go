package keys

var executing = newGroup(70, "Executing and tracking")

// Keys of the Execute tab, `execute` and `track`.
var (
	StepStart         = executing.bind("start", "Start, or go on from the first open step", "x")
	StepPause         = executing.bind("pause", "Interrupt the step or the verification", "p")
	StepTick          = executing.bind("tick", "Tick or untick the selected box", "space")
	StepOpen          = executing.bind("details", "Read the selected step in full, with its diffs", "enter")
	StepUntil         = executing.bind("stop after", "Stop once the selected step is done, and verify the work so far", "|")
	StepSkip          = executing.bind("skip", "Set the selected step aside", "-")
	StepRetry         = executing.bind("retry", "Have the agent do the selected step again, with your advice", "r")
	StepUndo          = executing.bind("undo", "Take back what the selected step changed", "u")
	UndoAll           = executing.bind("undo all", "Take back all that the run changed", "U")
	Redo              = executing.bind("redo", "Take back the last undo", "R")
	StepVerify        = executing.bind("verify", "Run the plan's verification", "v")
	StepVerifyOutside = executing.bind("verify outside", "Run the verification once outside the sandbox", "O")
	Prove             = executing.bind("prove", "Look for the test that notices each hunk, and run the old tests", "t")
	NextCaveat        = executing.bind("caveats", "Go to the lines of the next caveat", "!")
	AskForTest        = executing.bind("add tests", "Ask the agent for tests of the unnoticed hunks", "+")
	StepFix           = executing.bind("fix", "Hand the failed verification to the agent", "f")
	StepReplan        = executing.bind("back to planning", "Plan the remaining steps anew", "b")
	StepActivity      = executing.bind("activity", "Give the whole pane to the activity, to scroll it, or take it back", "z")
	StepEdit          = executing.bind("edit", "Open the task list in your editor", "e")
	StepReport        = executing.bind("report", "Read the report", "o")
	CopyReport        = executing.bind("copy for a pull request", "In the report, copy its first part", "y")
	ShowChanges       = executing.bind("changes", "In `ultraplan execute`, show the changes", "8", "tab")
	ShowSteps         = executing.bind("steps", "There, go back to the steps", "7", "tab")
)

var permitting = newGroup(71, "When the agent asks for permission")

// Keys of a permission prompt.
var (
	PermitOnce    = permitting.bind("once", "Allow this one call", "y")
	PermitAlways  = permitting.bind("for this run", "Allow this prefix or folder for the rest of the run", "a")
	PermitForGood = permitting.bind("always here", "Allow it always in this repository; the Bundle tab lists it", "A")
	PermitEdit    = permitting.bind("edit", "Give another set-up command", "e")
	PermitRefuse  = permitting.bind("no", "Refuse, with a reason for the agent", "n")
)
