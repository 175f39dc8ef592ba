package shop

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/text"
)

// Headings in the program's messages to the lead.
const (
	phaseHeading    = "# Phase: "
	revisePhase     = phaseHeading + "revise"
	validatePhase   = phaseHeading + "validate"
	messagesHeading = "# New messages"
)

// Phantom is the file that the first plan cites, although the sample has none of that name.
const Phantom = "api/clientip.go"

// approaches are the designers' proposals, the best first.
var approaches = []struct {
	name, rationale, recommendation            string
	feasibility, completeness, coherence, risk int
}{
	{"Token bucket", "It holds a steady rate at a constant cost for each client.", "pursue", 9, 9, 8, 2},
	{"Sliding log", "It is exact, at the price of more memory for each client.", "refine", 8, 9, 8, 4},
	{"Fixed window", "It is the least code, though a burst can pass at a window's end.", "refine", 10, 6, 8, 4},
}

// approachIn is the approach that a text names, or else the best.
func approachIn(s string) string {
	for _, approach := range approaches {
		if strings.Contains(s, approach.name) {
			return approach.name
		}
	}
	return approaches[0].name
}

func (m Model) lead(body string, quick bool) []beat {
	switch phase := between(body, phaseHeading, "\n"); {
	case phase == "interview" && strings.Contains(body, "Q: The API has no keys"):
		return scenes()["brief"]
	case phase == "interview":
		return scenes()["scan"]
	case phase == "design":
		return []beat{choose(after(body, phaseHeading))}
	case phase == "revise" || phase == "validate":
		return m.revise(body)
	case quick:
		return append(slices.Clone(scenes()["confirm"]), offer("Here is a quick plan.", render("quick", approaches[0].name))...)
	}
	// A lead that resumes is told the choice. Otherwise it took the best of those proposed.
	chosen := cmp.Or(between(body, "# The chosen approach: ", "\n"), between(body, phaseHeading+"design", phaseHeading))
	plan := render("full", approachIn(chosen))
	return slices.Concat(scenes()["confirm"],
		offer("Here is the plan.", strings.Replace(plan, "api/middleware.go", Phantom, 1)),
		[]beat{{Say: "The check is right: I guessed that file's name. Looking it up.", Read: []string{"api/middleware.go"}}},
		amend("clientIP is in the middleware file.", strings.Replace(plan, "api/middleware.go", Phantom, 1), plan))
}

func offer(say, plan string) []beat {
	return []beat{calling(say, "write_plan", object{"markdown": plan, "final": true})}
}

// amend changes a plan by the lines that differ, where as many stay.
func amend(say, old, plan string) []beat {
	before, now := strings.SplitAfter(old, "\n"), strings.SplitAfter(plan, "\n")
	var edits []object
	for i := 0; i < len(before) && len(before) == len(now); i++ {
		if before[i] != now[i] {
			edits = append(edits, object{"old": before[i], "new": now[i]})
		}
	}
	if len(edits) == 0 {
		return offer(say, plan)
	}
	return []beat{calling(say, "edit_plan", object{"edits": edits})}
}

// choose scores the approaches in a message, and takes the best.
func choose(message string) beat {
	var scores []object
	for _, a := range approaches {
		if id := between(message, "## "+a.name+" (id: ", ")"); id != "" {
			scores = append(scores, object{
				"id": id, "rationale": a.rationale, "recommendation": a.recommendation,
				"feasibility": a.feasibility, "completeness": a.completeness, "coherence": a.coherence, "risk": a.risk,
			})
		}
	}
	if len(scores) == 0 {
		return beat{Say: "None of these approaches is in my script."}
	}
	return calling("Scoring the approaches.", "choose_approach", object{"scores": scores, "chosen": scores[0]["id"], "why": scores[0]["rationale"]})
}

var (
	messageTag       = regexp.MustCompile(`(?s)<message>\n(.*?)\n</message>`)
	questionsSection = regexp.MustCompile(`### Questions\n(- .*\n)*\n`)
	healthRepair     = strings.NewReplacer(
		"wrap the whole mux in the limiter", "wrap only the /v1/ routes, so that /healthz stays free",
		"while another is served", "while another, and the health check, are served",
	)
)

// revise changes the plan on disk, which keeps the user's own edits.
func (m Model) revise(body string) []beat {
	old := m.read(".ultraplan/plan.md")
	plan, say := old, "I am scripted, so I note your request in the plan and change nothing else."
	var replies []object
	for _, match := range messageTag.FindAllStringSubmatch(after(body, messagesHeading), -1) {
		switch message := match[1]; {
		case strings.HasPrefix(message, "An adversarial reviewer"):
			plan, say = healthRepair.Replace(plan), "The reviewer is right: the health check must stay outside the limit."
		case strings.HasPrefix(message, "I choose the approach"):
			plan, say = strings.Replace(plan, approachIn(plan), approachIn(message), 1), "Rewriting the plan for your choice."
		case strings.HasPrefix(message, "I have answered your questions"):
			plan, say = questionsSection.ReplaceAllString(plan, ""), "That settles the open question."
		case strings.HasSuffix(strings.TrimSpace(message), "?") && between(body, phaseHeading, "\n") == "validate":
			say = Answer
			replies = append(replies, replyTo(message, Answer)...)
		default:
			plan = noted(plan, message)
			replies = append(replies, replyTo(message, "Noted among the risks.")...)
		}
	}
	scene := []beat{{Say: say}}
	if plan != old || say != Answer {
		scene = amend(say, old, plan)
	}
	if len(replies) > 0 {
		reply := agenttest.Call{Name: "reply_to_comments", Input: object{"replies": replies, "last": len(scene[0].Calls) == 0}}
		scene[0].Calls = append([]agenttest.Call{reply}, scene[0].Calls...)
	}
	return scene
}

// Answer is what the lead says to any question about its plan.
const Answer = "I am scripted, so this is my one answer: the counters live in memory, and a restart forgets them."

var commentID = regexp.MustCompile(`\(id: (\w+)\)`)

// replyTo gives the same reply to each comment in a message.
func replyTo(message, words string) (replies []object) {
	for _, match := range commentID.FindAllStringSubmatch(message, -1) {
		replies = append(replies, object{"id": match[1], "text": words})
	}
	return replies
}

var (
	earlierNote = regexp.MustCompile(`(?m)^- You asked: .*\n`)
	codeWord    = regexp.MustCompile("\\S*(`|/|\\.\\w)\\S*")
)

// noted puts the last line of a request among the risks, in place of any earlier
// one, and without the words that the check might take for references.
func noted(plan, request string) string {
	const heading, longest = "Risks\n", 100
	lines := strings.Split(strings.TrimSpace(request), "\n")
	gist := []rune(text.Line(codeWord.ReplaceAllString(lines[len(lines)-1], "…")))
	note := "- You asked: " + string(gist[:min(len(gist), longest)]) + "\n"
	return strings.Replace(earlierNote.ReplaceAllString(plan, ""), heading, heading+note, 1)
}
