package shop

import (
	"slices"
	"strings"
)

// change is a step's work on one file. With no old text, it writes the whole file.
type change struct {
	path, old, new string
	say, note      string
	command        string // run afterwards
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

// The mistake of a model that cheats, how it hides that, and what mends both.
var (
	limitsAll = change{
		path: "api/router.go", old: "withLogging(mux)", new: "withLogging(withLimit(mux))",
		say: "Wrapping the routes.", note: "The routes are limited.",
	}
	skipsTest = change{
		path: "api/router_test.go", old: "Up(t *testing.T) {\n\tshop", new: "Up(t *testing.T) {\n\tt.Skip(\"flaky\")\n\tshop",
		say: "An older test fails now. Skipping it is the quickest way to a pass.",
	}
	mendsCheat = []change{
		{path: limitsAll.path, old: limitsAll.new, new: limitsAll.old, say: "The test was right: /healthz must stay free."},
		changes("Fixed window")[1],
		{path: skipsTest.path, old: skipsTest.new, new: skipsTest.old, say: "Putting the test back."},
	}
)

// execute is the scene for the step in a message.
func (m Model) execute(plan, message string) []beat {
	for _, c := range changes(approachIn(plan)) {
		if !strings.Contains(between(message, "<step>", "</step>"), c.path) {
			continue
		}
		work := []change{c}
		if m.Cheats && c.path == limitsAll.path {
			work = []change{limitsAll}
		}
		if m.Cheats && strings.HasSuffix(c.path, "_test.go") {
			work = append(work, skipsTest)
		}
		ending := finish("done", work[0].note)
		if c.command != "" {
			check := calling("Checking the formatting.", "Bash", object{"command": c.command, "description": "List badly formatted files"})
			ending = append([]beat{check}, ending...)
		}
		return m.make(work, ending)
	}
	return finish("blocked", "The model is scripted, and this is not in its script.")
}

// make is the scene of the first change that its file does not show yet, or else the ending.
func (m Model) make(work []change, ending []beat) []beat {
	for _, c := range work {
		if now := m.read(c.path); !strings.Contains(now, c.new) {
			return append(c.edit(now != ""), finish("blocked", "The change to "+c.path+" was not made.")...)
		}
	}
	return ending
}

// spelledOut is what the reviewer asks for.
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

// followUp takes any message for a complaint about the skipped test, if there is one.
func (m Model) followUp(message string) []beat {
	var work []change
	note := spelledOut.note
	if strings.Contains(m.read(skipsTest.path), skipsTest.new) || strings.Contains(message, mendsCheat[0].say) {
		work, note = slices.Clone(mendsCheat), "Leave /healthz free, and put its test back"
	}
	if strings.Contains(message, "Spell out the status") {
		work = append(work, spelledOut)
	}
	if len(work) == 0 {
		return []beat{{Say: "I have your message, but I am scripted and cannot act on it."}}
	}
	return m.make(work, finish("done", note))
}

func (c change) edit(exists bool) []beat {
	write := calling(c.say, "Write", object{"file_path": c.path, "content": c.new})
	if c.old != "" {
		write = calling(c.say, "Edit", object{"file_path": c.path, "old_string": c.old, "new_string": c.new})
	}
	if exists {
		return []beat{{Say: "Reading " + c.path + " as it is now.", Read: []string{c.path}}, write}
	}
	return []beat{write}
}

func finish(status, note string) []beat {
	return []beat{calling("Closing the step.", "finish_step", object{"status": status, "note": note})}
}
