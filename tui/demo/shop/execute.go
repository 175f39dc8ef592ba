package shop

import "strings"

// change is a step's work on one file. With no old text, it writes the whole file.
type change struct {
	path, old, new string
	say, note      string
	command        string // run afterwards; no rule of the bundle allows it
}

func changes(approach string) []change {
	return []change{
		{
			path: "api/limit.go", new: newCode("limit.go") + newCode(approach),
			say: "Writing the limiter in the manner of withLogging.", note: "Added withLimit.",
		},
		{
			path: "api/router.go", old: `"/v1/", public`, new: `"/v1/", withLimit(public)`,
			say: "Wrapping the public routes.", note: "The /v1/ routes are limited, and /healthz is not.",
		},
		{
			path: "api/limit_test.go", new: newCode("limit_test.go"), command: "gofmt -l api",
			say: "Testing through the real routes, with two clients.", note: "Added a test of the limit.",
		},
		{
			path: "README.md", old: "Run it with", new: "Each IP address may call `/v1/` 60 times a minute, and then gets 429.\n\nRun it with",
			say: "Stating the limit under the table of routes.", note: "The README states the limit.",
		},
	}
}

// execute is the scene for the step in a message. It is done only if the file shows so.
func (m Model) execute(plan, message string) []beat {
	for _, c := range changes(approachIn(plan)) {
		if !strings.Contains(between(message, "<step>", "</step>"), c.path) {
			continue
		}
		now := m.read(c.path)
		if !strings.Contains(now, c.new) {
			return append(c.edit(now != ""), finish("blocked", "The change to "+c.path+" was not made.")...)
		}
		if c.command == "" {
			return finish("done", c.note)
		}
		check := calling("Checking the formatting, which takes your permission.", "Bash", object{"command": c.command, "description": "List badly formatted files"})
		return append([]beat{check}, finish("done", c.note)...)
	}
	return finish("blocked", "The model is scripted, and this is not in its script.")
}

// spelledOut is what the reviewer asks for, and the one follow-up that the script can do.
var spelledOut = change{
	path: "README.md", old: "and then gets 429.", new: "and then gets 429 Too Many Requests.",
	say: "Spelling out the status.", note: "Spell out the status 429 in the README",
}

func (m Model) review() []beat {
	report := object{"summary": "The code does what the plan says."}
	if before, _, found := strings.Cut(m.read(spelledOut.path), spelledOut.old); found {
		report["comments"] = []object{{
			"kind": "missing", "path": spelledOut.path, "line": strings.Count(before, "\n") + 1,
			"text": "A client's author may not know 429 by heart. Spell out the status.",
		}}
	}
	return []beat{
		{Say: "Reading the limiter beside the plan.", Read: []string{"api/limit.go"}},
		calling("Reporting on the code.", "report_review", report),
	}
}

func (m Model) followUp(message string) []beat {
	switch {
	case !strings.Contains(message, "Spell out the status"):
		return []beat{{Say: "I have your message, but I am scripted and can act only on the reviewer's comment."}}
	case strings.Contains(m.read(spelledOut.path), spelledOut.new):
		return finish("done", spelledOut.note)
	}
	return append(spelledOut.edit(true), finish("blocked", "The change to "+spelledOut.path+" was not made.")...)
}

func (c change) edit(exists bool) []beat {
	write := calling(c.say, "Write", object{"file_path": c.path, "content": c.new})
	if c.old != "" {
		write = calling(c.say, "Edit", object{"file_path": c.path, "old_string": c.old, "new_string": c.new})
	}
	if exists {
		return []beat{{Say: "Reading the file as it is now.", Read: []string{c.path}}, write}
	}
	return []beat{write}
}

func finish(status, note string) []beat {
	return []beat{calling("Closing the step.", "finish_step", object{"status": status, "note": note})}
}
