package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ultraplan/agent/agenttest"
	"ultraplan/plan/sys/repo/repotest"
	"ultraplan/tui/internal/demo/shop"
	"ultraplan/tui/internal/termtest"
)

// flood answers the first request with a text in that many deltas, and passes the others to api.
func flood(b *testing.B, api *agenttest.API, deltas int) (address string) {
	target, err := url.Parse(api.URL)
	must(b, err)
	var flooded atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/messages" || flooded.Swap(true) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(kind, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\": %[1]q%s}\n\n", kind, fields) }
		send("message_start", `, "message": {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "model": "m", "usage": {"input_tokens": 1, "output_tokens": 1}}`)
		send("content_block_start", `, "index": 0, "content_block": {"type": "text", "text": ""}`)
		for i := range deltas {
			send("content_block_delta", fmt.Sprintf(`, "index": 0, "delta": {"type": "text_delta", "text": "%d "}`, i))
		}
		send("content_block_stop", `, "index": 0`)
		send("message_delta", `, "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}`)
		send("message_stop", "")
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// megabytes reads a figure of a process's memory, such as VmRSS.
func megabytes(b *testing.B, pid int, figure string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kilobytes float64
	_, err = fmt.Sscan(rest, &kilobytes)
	must(b, err)
	return kilobytes * 1024 / 1e6
}

// cpuTime is how long a process has run, without its children.
func cpuTime(b *testing.B, pid int) time.Duration {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[11:13], " "), &user, &system)
	must(b, err)
	return (user + system) * tick
}

// streamed runs the workbench until the lead, having streamed that many events, asks its questions.
func streamed(b *testing.B, events int) *termtest.Terminal {
	p := newProject(b, shop.Files())
	api := agenttest.NewAPI(b, shop.Model{Dir: p.dir}.Rule())
	p.env = agenttest.Claude(b, api).With("ANTHROPIC_BASE_URL=" + flood(b, api, events)).Env
	term := p.start(shop.Task)
	term.WaitFor(askedForAnswers)
	if !strings.Contains(api.Requests()[0].Body, fmt.Sprintf(" %d ", events-1)) {
		b.Fatal("the agent did not take the whole stream")
	}
	return term
}

// BenchmarkWorkbenchMemory reports the resident memory of the workbench, agents
// apart, after the real Claude Code has passed it a long stream, and one a tenth as long.
func BenchmarkWorkbenchMemory(b *testing.B) {
	short, long := streamed(b, 10_000).Pid(), streamed(b, 100_000).Pid()
	b.ReportMetric(megabytes(b, long, "VmRSS"), "MB")
	b.ReportMetric(megabytes(b, long, "VmHWM"), "peak-MB")
	b.ReportMetric(megabytes(b, long, "VmHWM")/megabytes(b, short, "VmHWM"), "peak-100k/10k-ratio")
}

// BenchmarkWorkbenchIdle reports what the workbench costs while it waits for an answer.
func BenchmarkWorkbenchIdle(b *testing.B) {
	const idle = 20 * time.Second
	term := streamed(b, 100)
	<-time.After(time.Second)
	used, written := cpuTime(b, term.Pid()), len(term.Raw())
	<-time.After(idle)
	b.ReportMetric(100*float64(cpuTime(b, term.Pid())-used)/float64(idle), "%core")
	b.ReportMetric(float64(len(term.Raw())-written), "idle-bytes")
}

// compareFirstFrames starts the program in each project in turn, and reports the
// median time until text shows, and its ratio to the baseline's.
func compareFirstFrames(b *testing.B, p, baseline *project, text string, args ...string) {
	times := map[*project][]time.Duration{}
	for range 21 * b.N {
		for _, each := range []*project{p, baseline} {
			must(b, os.RemoveAll(each.path(".ultraplan")))
			<-time.After(100*time.Millisecond + rand.N(17*time.Millisecond))
			began := time.Now()
			term := each.start(args...)
			term.WaitFor(text)
			times[each] = append(times[each], time.Since(began))
			term.Press("ctrl+c")
			term.Wait()
		}
	}
	b.ReportMetric(median(times[p]), "ms")
	b.ReportMetric(median(times[baseline]), "baseline-ms")
	b.ReportMetric(median(times[p])/median(times[baseline]), "ratio")
}

// BenchmarkWorkbenchFirstFrameAmong100000Files has an empty repository as its baseline.
func BenchmarkWorkbenchFirstFrameAmong100000Files(b *testing.B) {
	large := newFolder(b, nil)
	large.dir = repotest.Large(b, 100_000)
	compareFirstFrames(b, large, newProject(b, nil), "1 Interview", shop.Task)
	term := large.start("--fresh", shop.Task)
	term.WaitFor("Surveying the repository: ")
	term.WaitFor(askedToFinish)
}

// BenchmarkWorkbenchFirstFrameAmong2000Plans has a user with no plans of Claude Code as its baseline.
func BenchmarkWorkbenchFirstFrameAmong2000Plans(b *testing.B) {
	p := newProject(b, shop.Files())
	folder := filepath.Join(p.home, ".claude", "plans")
	must(b, os.MkdirAll(folder, 0o755))
	must(b, os.WriteFile(filepath.Join(folder, "quiet-heron.md"), []byte(loggingPlan), 0o644))
	for i := range 1999 {
		must(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("other-%d.md", i)), []byte(syntheticPlan(fmt.Sprint(i), 4<<10)), 0o644))
	}
	compareFirstFrames(b, p, newProject(b, shop.Files()), "What do you want to change?")
	p.start().WaitRow("▸", "Claude Code", "Log the status")
}

// withPlans is a repository that has that many plans, each in a worktree.
func withPlans(b *testing.B, plans int) *project {
	p := newProject(b, shop.Files())
	for i := range plans {
		p.ends(0, fmt.Sprintf("--worktree=plan-%d", i), shop.Task)
	}
	return p
}

// BenchmarkBoardOf50Plans has a board of one as its baseline, for its first frame, which lists the
// branches, and until every plan has been read. Then it reports what the board costs while idle.
func BenchmarkBoardOf50Plans(b *testing.B) {
	many, one := withPlans(b, 50), withPlans(b, 1)
	first, full := map[*project][]time.Duration{}, map[*project][]time.Duration{}
	for range 21 * b.N {
		for _, p := range []*project{many, one} {
			<-time.After(100*time.Millisecond + rand.N(17*time.Millisecond))
			began := time.Now()
			term := p.start()
			term.WaitFor("ultraplan/plan-0")
			first[p] = append(first[p], time.Since(began))
			term.WaitFor("waiting for you")
			full[p] = append(full[p], time.Since(began))
			quitWorkbench(b, term)
		}
	}
	b.ReportMetric(median(first[many]), "ms")
	b.ReportMetric(median(first[many])/median(first[one]), "ratio")
	b.ReportMetric(median(full[many])/median(full[one]), "all-read-ratio")

	const idle = 20 * time.Second
	term := many.start()
	term.WaitFor("50 plans, 50 waiting for you")
	<-time.After(2 * time.Second)
	files := func() map[string]string { return repotest.Snapshot(b, filepath.Dir(many.dir)) }
	before, used, written := files(), cpuTime(b, term.Pid()), len(term.Raw())
	<-time.After(idle)
	b.ReportMetric(100*float64(cpuTime(b, term.Pid())-used)/float64(idle), "%core")
	b.ReportMetric(float64(len(term.Raw())-written), "idle-bytes")
	if !maps.Equal(before, files()) {
		b.Error("the board wrote a file")
	}
}
