package keys

var workbench = newGroup(10, "The workbench")

// Keys that work in every tab.
var (
	GoToTab      = workbench.bind("tabs", "Go to a tab", "1", "2", "3", "4", "5", "6", "7", "8")
	NextTab      = workbench.bind("next tab", "Go to the next tab", "]")
	PreviousTab  = workbench.bind("previous tab", "Go to the previous tab", "[")
	SwapPane     = workbench.bind("plan", "Move between the tab and the plan", "tab")
	Message      = workbench.bind("message", "Ask the lead a question or for a change; in execution, talk to its agent", "m")
	StopAgents   = workbench.bind("pause", "Interrupt the planning agents", "p")
	Approve      = workbench.bind("approve", "Approve the plan as it stands", "a")
	Retry        = workbench.bind("retry", "Go on after a failure, a limit or an interruption", "r", "ctrl+r")
	StopWaiting  = workbench.bind("stop waiting", "Pause instead of waiting out a usage limit", "W")
	PutBack      = workbench.bind("put back", "Put back a plan.md that is missing", "r")
	GoAlone      = workbench.bind("outline", "After a failure, go on without the agent", "o")
	GiveLeave    = workbench.bind("fetch it", "Let an agent read the web page or the outside folder that it asks for", "y")
	RefuseLeave  = workbench.bind("refuse", "Refuse that", "n")
	Models       = workbench.bind("models", "Show and change the model of each role", "=")
	TakeOver     = workbench.bind("take over", "While watching, take the plan over from the other process", "T")
	NextStage    = workbench.bind("next stage", "Plan the task's next stage, once this one is committed", "J")
	EditStages   = workbench.bind("stages", "Edit, reorder or drop the later stages", "X")
	Plans        = workbench.bind("plans", "Go to the board of all plans, while this one goes on working", "P")
	Branch       = workbench.bind("branch", "Move the plan to a worktree; if it has one, merge, keep or discard its branch", "B")
	Outlive      = workbench.bind("outlive", "Say whether the work goes on if this terminal is lost", "Z")
	LeaveRunning = workbench.bind("leave it running", "When quitting, let the work go on with no terminal", "l")
)

var approving = newGroup(12, "In the approval dialog, where y also confirms the bundle and starts")

// Keys of the approval dialog.
var (
	ApproveOnly     = approving.bind("approve only", "Approve, and stay on the plan", "a")
	ApproveToBundle = approving.bind("bundle", "Approve, and open the Bundle tab", "6")
)

var launching = newGroup(11, "Choosing a plan")

// Keys of the launch screen.
var (
	Resume         = launching.bind("resume", "Continue the selected plan", "enter")
	StartFresh     = launching.bind("start fresh", "Start a new plan", "n", "f")
	Reference      = launching.bind("reference", "Start a new plan with the selected one as context", "r")
	WatchPlan      = launching.bind("watch", "Watch a plan that another process has open", "w")
	InWorktree     = launching.bind("in a worktree", "Plan the typed task in a new worktree", "ctrl+t")
	NewWorktree    = launching.bind("worktree", "Where a plan is unfinished, give the new one a worktree", "w", "enter")
	ArchiveCurrent = launching.bind("archive", "There, archive the unfinished one instead", "a")
)

var finishing = newGroup(82, "Finishing a plan that has a worktree")

// Keys of the dialog that ends a worktree.
var (
	MergeBranch   = finishing.bind("merge", "Verify the merged code, merge, and remove the worktree", "m")
	SquashBranch  = finishing.bind("squash", "The same, as one commit", "s")
	KeepBranch    = finishing.bind("keep the branch", "Remove the worktree, and keep its branch", "b")
	DiscardBranch = finishing.bind("discard", "Remove the worktree and its branch", "D")
)

var researching = newGroup(21, "Exploring and designing")

// Keys of the Explore and Design tabs.
var (
	LaunchLanes   = researching.bind("start", "Start the explorers", "enter")
	Details       = researching.bind("details", "Read the selected findings or approach in full", "enter")
	Resize        = researching.bind("size", "Change the size, and with it the number of agents", "s")
	EditMission   = researching.bind("edit mission", "Edit the selected mission", "e")
	AddMission    = researching.bind("add", "Add a mission", "+")
	DeleteMission = researching.bind("delete", "Delete the selected mission", "D")
	StopLane      = researching.bind("stop agent", "Stop the selected agent", "-")
	RetryLane     = researching.bind("rerun", "Run the selected agent again, or reply to it", "r")
	Overrule      = researching.bind("choose", "Choose the selected approach, and have the plan rewritten", "space")
)

var validating = newGroup(40, "Validating")

// Keys of the Plan and Validate tabs.
var (
	RequestReview = validating.bind("review", "Have an adversarial reviewer read the plan now", "V")
	Deepen        = validating.bind("full run", "Turn a quick plan into a full run", ">")
)
