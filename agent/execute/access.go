package execute

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ultraplan/agent/conversation"
	"ultraplan/agent/ready"
	"ultraplan/agent/sandbox"
	"ultraplan/bundle/grant"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// wish is what a command seems to have wanted of the sandbox. It is a guess, so only the user opens anything.
type wish struct {
	names     []string // hosts, ports and files, as Reach rules name them
	sign      string   // what suggests them, to follow "because"
	otherCure string   // where no opening helps
}

var skippedTests = text.NewPattern(`(?im)^.*(\b[1-9]\d* (skipped|pending)\b|--- SKIP|# SKIP\b|\bskipped[=: ]+[1-9]).*$`)

// wishOf gives what an obstacle suggests. A complaint about a server may name no port, which the project's files then do.
func wishOf(ctx context.Context, project *repo.Repo, obstacle sandbox.Obstacle, output string) wish {
	w := wish{sign: "a command failed with: " + obstacle.Line, otherCure: obstacle.Cure}
	for _, opening := range obstacle.Openings {
		if within, isFile := strings.CutPrefix(opening, project.Root+"/"); isFile {
			opening = "./" + within
		}
		w.names = append(w.names, opening)
	}
	if len(w.names) == 0 && obstacle.Need == sandbox.NeedsServer {
		w.names = namedServers(project.Root, output+"\n"+ready.LinesWith(ctx, project, sandbox.ListeningPorts()))
	}
	return w
}

// wishOfSkipped is for a command that passed: tests often skip when their database does not answer.
func wishOfSkipped(dir, output string) wish {
	line := skippedTests().FindString(output)
	if line == "" {
		return wish{}
	}
	return wish{names: namedServers(dir, output), sign: "tests were skipped, and the project names that server: " + text.Clip(text.Line(line), 200)}
}

func namedServers(dir, output string) (names []string) {
	for _, port := range ready.NamedPorts(dir, output, sandbox.ListeningPorts()) {
		names = append(names, sandbox.Loopback(port).String())
	}
	return names
}

// asksForFile reports whether the wish is for a secret file.
func (w wish) asksForFile() bool { return len(w.names) > 0 && strings.HasPrefix(w.names[0], "./") }

// cure says how to open it with no question, as a sentence without its full stop.
func (w wish) cure() string {
	return "to let the sandbox reach that, execute again with --reach " + strings.Join(w.names, " --reach ")
}

// openings are what the sandbox may reach now.
func (j *judge) openings() []string {
	j.refreshGrants()
	return j.policy.Openings()
}

// closed leaves of a wish what is not open yet, and could be opened.
func (j *judge) closed(w wish) wish {
	j.refreshGrants()
	w.names = slices.DeleteFunc(slices.Clone(w.names), j.policy.DecidesReach)
	return w
}

// offer asks the user to open what a command wished for, unless they have ever answered that in this repository.
func (j *judge) offer(ctx context.Context, w wish) (opened bool, err error) {
	var names, rules []string
	declined := j.recall(disk.Declined)
	for _, name := range j.closed(w).names {
		if rule := grant.Spell(grant.Reach, name).Raw; !slices.Contains(declined, rule) {
			names, rules = append(names, name), append(rules, rule)
		}
	}
	if len(names) == 0 {
		return false, nil
	}
	if w.names = names; j.headless {
		j.log.Add(conversation.Warning, "Nobody is there to ask about "+text.Few(names)+"; "+w.cure()+".")
		return false, nil
	}
	question := "Let commands in the sandbox reach this? Data can leave that way too."
	if w.asksForFile() {
		question = "Let commands in the sandbox read this secret file?"
	}
	answered := func() bool { return len(j.closed(w).names) == 0 }
	reply, err := j.askUser(ctx, &Request{Lasting: question, Call: strings.Join(names, "\n"), Reason: w.sign, allowed: answered})
	if err != nil {
		return false, err
	}
	if !reply.Allow {
		j.remember(disk.Declined, rules...)
		return false, nil
	}
	j.log.Add(conversation.Called, "The sandbox now reaches "+text.Few(names))
	origin := *j.execution().Origin
	origin.Revised, origin.Reach = true, slices.Concat(origin.Reach, rules)
	return true, cmp.Or(j.grant(rules, true), j.record(state.ExecutionOpened(origin)))
}
