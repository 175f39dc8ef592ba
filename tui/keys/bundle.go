package keys

var reviewing = newGroup(60, "Reviewing a bundle")

// Keys of the bundle review.
var (
	BundleToggle   = reviewing.bind("toggle", "Switch the selected row on or off", "space")
	BundleConfirm  = reviewing.bind("confirm", "Show what will be granted, to confirm it", "a")
	BundleMove     = reviewing.bind("allow/ask/deny", "Move the rule to the next of allow, ask and deny", "s")
	BundleFix      = reviewing.bind("fix", "Respell the rule so that it works", "f")
	BundleOpen     = reviewing.bind("details", "Read the selected entry or text in full", "enter")
	BundleFilter   = reviewing.bind("filter", "Show only the entries that hold some words", "/")
	BundleEdit     = reviewing.bind("edit", "Edit the selected entry, or a text in your editor", "e")
	BundleAdd      = reviewing.bind("add", "Add a rule, a tool or a skill", "+")
	BundleDelete   = reviewing.bind("delete", "Delete the selected entry", "D")
	BundleUndo     = reviewing.bind("undo", "Undo the last change", "u")
	BundleDiscover = reviewing.bind("web search", "Have the agent search the web for skills and tools", "w")
	BundleAll      = reviewing.bind("toggle all", "Switch all the shown entries of this list off, or on", "A")
	BundleRisk     = reviewing.bind("next risk", "Go to the next entry that is on and has a risk", "!")
	BundleNext     = reviewing.bind("next list", "Go to the next list", "l", "right")
	BundlePrevious = reviewing.bind("previous list", "Go to the previous list", "h", "left")
)
