package execute

import (
	"testing"

	"ultraplan/agent"
)

func TestACompactionInMidStepBringsThePlanBack(t *testing.T) {
	compacts := func(s stage) {
		s.write("b.txt", "half\n")
		s.Emit(agent.Compacted{})
		hangs(s)
	}
	g := newRig(t, writes("a.txt", "hello\n"), compacts, writes("b.txt", "whole\n"), done).open()
	g.is(states(g.after(g.Start(false))), "done done done: finished")
	g.has(g.actor.Heard()[2], "<plan>", "Read the poem aloud", "Now do step 2", "It has already edited b.txt")
	g.is(len(g.actor.Started()), 1)
}
