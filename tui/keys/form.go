package keys

var answering = newGroup(20, "Answering questions")

// Keys of the question form.
var (
	FormChoose   = answering.bind("choose", "Take this answer and go on; after the last, send them all", "enter")
	FormToggle   = answering.bind("tick", "Tick or untick an option, where several can be chosen", "space")
	FormType     = answering.bind("type", "Type an answer of your own; pasting does the same", "i")
	FormDelegate = answering.bind("you decide", "Leave this question to the agent", "u")
	FormPrevious = answering.bind("previous", "Go back to the previous question", "left", "h", "shift+tab")
	FormNext     = answering.bind("next", "Go to the next question", "right", "l")
)
