package execute

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ultraplan/agent"
)

func TestAGrantOutlastsARestartAndARevision(t *testing.T) {
	allowed := 0
	touches := func(s stage) {
		if s.bash("touch x").Allow {
			allowed++
		}
	}
	g := newRig(t, touches, func(stage) {}, touches, func(stage) {}, touches)
	g.ok(g.open().Start(false))
	g.Reply(g.request(), Reply{Allow: true, Always: true})
	g.after(nil)
	g.job.Headless = true
	g.after(g.open().Start(false))
	g.job.Plan = strings.Replace(samplePlan, "Polish", "Shorten", 1)
	g.after(g.open().Start(false))
	g.is(allowed, 3)
}

func TestAPromptsDiffHasTheFilesOwnLineNumbers(t *testing.T) {
	var lines strings.Builder
	for n := 1; n <= 900; n++ {
		fmt.Fprintf(&lines, "line %d.\r\n", n)
	}
	g := newRig(t)
	g.save("long.txt", lines.String())
	g.save(".env", "A=hush\nB=1\n")
	edit := func(name, old string, all bool) string {
		input := must(json.Marshal(map[string]any{"old_string": old, "new_string": "new", "replace_all": all}))
		return proposed(agent.Call{Tool: "Edit", Path: g.job.Dir + "/" + name, Input: input})
	}
	g.has(edit("long.txt", "846.\nline", false), "@@ -843,8 +843,7 @@", "-line 846.", "+line new 847.")
	g.has(edit("long.txt", " 80", true), "@@ -77,", "@@ -797,")
	g.is(edit("long.txt", "absent", false), "-absent\n+new")
	g.is(edit(".env", "B=1", false), "-B=1\n+new")
}

func TestAGrantAnswersTheCallsThatWaitBehindIt(t *testing.T) {
	var allowed atomic.Int32
	g := newRig(t, func(s stage) {
		var calls sync.WaitGroup
		for _, command := range []string{"go vet ./a", "go vet ./b"} {
			calls.Go(func() {
				if s.Spec.Grant.Judge(s.Turn(), agent.Call{ID: command, Tool: "Bash", Command: command}).Allow {
					allowed.Add(1)
				}
			})
		}
		calls.Wait()
	})
	g.ok(g.open().Start(false))
	s := g.until(func(s Snapshot) (both bool) {
		g.jobs.Read(func() { both = len(g.status.requests.Waiting()) == 2 })
		return both && s.Request != nil
	})
	g.Reply(s.Request, Reply{Allow: true, Always: true})
	g.after(nil)
	g.is(allowed.Load(), int32(2))
}
