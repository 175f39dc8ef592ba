// Package costbench has the same scripted work done by each plain agent and by the program, and prices both.
// The agents and their requests are real. A role reads whatever it needs and its request does not hold.
package costbench

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/tui/internal/demo/shop"
)

const programVariable = "COSTBENCH_PROGRAM"

var (
	repository = flag.String("repository", "", "a git repository to work on a copy of, in place of the demo's")
	program    = flag.String("program", os.Getenv(programVariable), "the program to measure, in place of a new build")
	logs       = flag.String("logs", "", "a folder to write each side's requests to")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() != "" {
		os.Exit(buildAndRun(m))
	}
}

// buildAndRun builds the program while modules can still be downloaded.
func buildAndRun(m *testing.M) int {
	if *program == "" {
		*program = filepath.Join(os.TempDir(), fmt.Sprint("ultraplan-costbench-", os.Getpid()))
		defer os.Remove(*program)
		output, err := exec.Command("go", "build", "-buildvcs=false", "-o", *program, "ultraplan").CombinedOutput()
		if err != nil || os.Setenv(programVariable, *program) != nil {
			fmt.Fprintf(os.Stderr, "build the program: %v\n%s", err, output)
			return 1
		}
	}
	return agenttest.Main(m)
}

type newUser func(testing.TB, *agenttest.API) agenttest.Setup

func BenchmarkTokens(b *testing.B) {
	for _, agent := range []struct {
		name string
		user newUser
	}{{"claude", agenttest.Claude}, {"opencode", agenttest.Opencode}, {"codex", agenttest.Codex}} {
		for _, size := range []struct {
			name string
			work func([]place) work
		}{{"small", smallWork}, {"medium", mediumWork}, {"staffed", staffedWork}} {
			b.Run(agent.name+"/"+size.name, func(b *testing.B) {
				plain := measure(b, "plain", agent.user, size.work, playPlain)
				ours := measure(b, "ours", agent.user, size.work, playOurs)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.cost/plain.cost, "x-plain")
				b.ReportMetric(ours.requests, "trips")
				b.ReportMetric(plain.requests, "plain-trips")
			})
		}
	}
}

// run is one side's work, in a repository and a home of its own.
type run struct {
	stage
	user agenttest.Setup
	dir  string
	work work
}

func measure(b *testing.B, side string, user newUser, size func([]place) work, play func(*run)) bill {
	r := &run{stage: stage{b: b}}
	r.user = user(b, agenttest.NewAPI(b, agenttest.Rule{Times: agenttest.Always, Answer: r.answer}))
	r.checkOut()
	places := placesIn(r.dir, strings.Split(r.command("git", "ls-files"), "\n"), 12)
	if len(places) < 9 {
		b.Fatalf("the repository has %d files that the work can use, and it needs 9", len(places))
	}
	r.work = size(places)
	play(r)
	r.keepLog(side)
	for _, p := range r.work.changed() {
		if content, _ := os.ReadFile(filepath.Join(r.dir, p.path)); !strings.Contains(string(content), p.addition()) {
			b.Errorf("%s did not change %s", side, p.path)
		}
	}
	byRole, total := price(r.log)
	line := fmt.Sprintf("%s: %.0f, with %.0f%% of the input from the cache", side, total.cost, 100*total.read/total.input)
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		line += fmt.Sprintf("; %s %.0f in %.0f", role, byRole[role].cost, byRole[role].requests)
	}
	b.Log(line)
	return total
}

func (r *run) checkOut() {
	r.dir = r.user.Home
	dir := filepath.Join(r.user.Home, "project")
	if *repository != "" {
		r.command("git", "clone", "-q", *repository, dir)
		r.dir = dir
		return
	}
	for name, content := range shop.Files() {
		r.user.WriteFile("project/"+name, content)
	}
	r.dir = dir
	r.command("sh", "-c", "git init -q && git add -A && git commit -q -m 'Serve products and orders'")
}

// command runs a program of the user's, which must succeed.
func (r *run) command(program string, arguments ...string) string {
	output, err := r.user.Command(r.dir, "/usr/bin/env", append([]string{program}, arguments...)...).CombinedOutput()
	if err != nil {
		r.keepLog("failed")
		r.b.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

func (r *run) keepLog(side string) {
	if *logs == "" {
		return
	}
	file, err := os.Create(filepath.Join(*logs, strings.ReplaceAll(r.b.Name(), "/", "-")+"-"+side+".jsonl"))
	must(r.b, err)
	defer file.Close()
	for _, e := range r.log {
		must(r.b, json.NewEncoder(file).Encode(e))
	}
}
