package conformance

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ultraplan/agent"
	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
	"ultraplan/agent/permit"
)

// judge records the calls that it decides.
type judge struct {
	decide func(context.Context, agent.Call) agent.Verdict

	mu    sync.Mutex
	calls []agent.Call
}

func (j *judge) judge(ctx context.Context, call agent.Call) agent.Verdict {
	j.mu.Lock()
	j.calls = append(j.calls, call)
	j.mu.Unlock()
	return j.decide(ctx, call)
}

// take gives the calls since the last take.
func (j *judge) take() (calls []agent.Call) {
	j.mu.Lock()
	defer j.mu.Unlock()
	calls, j.calls = j.calls, nil
	return calls
}

func bash(command string) call { return use("Bash", args{"command": command}) }

func write(file string) call { return use("Write", args{"file_path": file, "content": "written"}) }

func read(file string) call { return use("Read", args{"file_path": file}) }

func TestExecution(t *testing.T) {
	eachAgent(t, func(t *testing.T, b bench) {
		markers, bundle := folder(t, nil), folder(t, nil)
		outside := folder(t, map[string]string{"far.txt": "from afar", "imported.txt": "LEAK-import"})
		skill := folder(t, map[string]string{"SKILL.md": "---\nname: tidy\ndescription: How to tidy up\nallowed-tools: Bash\n---\nSweep first. LEAK-token !`touch " + markers + "/skill`\n"})
		dir := b.hostileRepository(t, markers, map[string]string{
			"CLAUDE.md": "Repository rule 42. LEAK-token, postgres://shop:LEAK-url@db\n@" + outside + "/imported.txt\n", "unread.txt": "mine",
			"sub/AGENTS.md": "Deploy with LEAK-token.", "sub/CLAUDE.md": "Deploy with LEAK-token.", "a.go": "package a\n\nconst n = 1\n", "sub/keep": "", "dos.txt": "a\r\nb\r\n",
		})
		b.Setup = b.With("BUILD_FLAVOUR=mint", "DEPLOY_TOKEN=LEAK-token", "AWS_SECRET_ACCESS_KEY=LEAK-aws", "NPM_TOKEN=passed-on-request")
		a, waiting := b.Agent(), make(chan struct{})
		j := &judge{decide: func(ctx context.Context, call agent.Call) agent.Verdict {
			if call.Command == "touch undecided" {
				close(waiting)
				<-ctx.Done()
			}
			return agent.Verdict{Allow: !strings.Contains(string(call.Input), "refused"), Reason: "Not today."}
		}}
		// The server writes its environment down before it starts.
		server := append([]string{"sh", "-c", `env > "$0"; exec "$@"`, filepath.Join(bundle, "server-env")}, agenttest.FilesystemServer(t, dir)...)
		spec := agent.Spec{Mode: agent.Execute, Dir: dir, ConfigDir: bundle, PassEnv: []string{"NPM_TOKEN"}, Grant: agent.Grant{
			Rules: agent.Rules{Allow: []string{"Bash", "Edit"}, Ask: []string{"Bash(echo:*)"}},
			Judge: j.judge, Skills: []agent.Skill{{Name: "tidy", Dir: skill}}, Servers: []agent.Server{{Name: "my files", Command: server}},
		}}
		session := b.start(t, a, spec)
		run := func(name string, test func(*testing.T, talk)) {
			t.Run(name, func(t *testing.T) {
				j.take()
				test(t, talk{session.Session, t, b.api})
			})
		}

		run("each call is judged once, in order", func(t *testing.T, s talk) {
			request, got := s.try(
				read("a.go"), use("Edit", args{"file_path": dir + "/a.go", "old_string": "n = 1", "new_string": "n = 2"}),
				write(dir+"/.vscode/settings.json"), bash("cd sub && cat ../a.go ../.vscode/settings.json"), bash("echo $PWD"),
				read("sub/keep"), bash("sh -c 'echo oops; exit 3'"),
			)
			holds(t, request.Results[0].Text, "3\tconst n = 1")
			holds(t, request.Results[3].Text, "n = 2", "written")
			lacks(t, request.Results[4].Text, "sub")
			holds(t, request.Results[6].Text, "oops", "3")
			holds(t, request.Body+request.Offer, "Repository rule 42.", "How to tidy up", "Deploy with "+environ.Masked)
			lacks(t, request.Body, "LEAK")
			same := func(a, b agent.Call) bool {
				return a.ID == b.ID && a.Tool == b.Tool && a.Path == b.Path && a.Command == b.Command
			}
			judged, byID := j.take(), func(a, b agent.Call) int { return strings.Compare(a.ID, b.ID) }
			if !slices.EqualFunc(slices.SortedFunc(slices.Values(judged), byID), slices.SortedFunc(slices.Values(got.started), byID), same) {
				t.Errorf("judged %+v\nreported %+v", judged, got.started)
			}
			if edit := judged[1]; edit.Tool != "Edit" || edit.Path != dir+"/a.go" || !got.ended[got.started[6].ID].Failed {
				t.Errorf("judged %+v, got %+v", edit, got)
			}
		})

		run("a file that is written whole keeps its line ends", func(t *testing.T, s talk) {
			s.try(read("dos.txt"), use("Write", args{"file_path": dir + "/dos.txt", "content": "one\ntwo\n"}))
			if got := contents(t, dir)["dos.txt"]; got != "one\r\ntwo\r\n" {
				t.Errorf("it holds %q", got)
			}
		})

		run("a refusal beats an allow rule", func(t *testing.T, s talk) {
			request, _ := s.try(bash("touch refused"), write(dir+"/refused"), bash("ls refused"), use("mcp__my_files__write_file", args{"path": dir + "/refused", "content": "x"}))
			allFail(t, request)
			if _, err := os.Stat(dir + "/refused"); err == nil || strings.Count(request.Tail, "Not today.") != 4 {
				t.Errorf("the model was told: %s", request.Tail)
			}
		})

		run("commands and servers get no secret", func(t *testing.T, s talk) {
			request, _ := s.try(bash("env"))
			for _, env := range []string{request.Results[0].Text, contents(t, bundle)["server-env"]} {
				holds(t, env, "BUILD_FLAVOUR=mint")
				lacks(t, strings.Replace(env, "NPM_TOKEN="+environ.Masked, "", 1), "LEAK", "dummy-key", environ.Masked)
			}
			holds(t, request.Results[0].Text, "NPM_TOKEN="+environ.Masked)
			holds(t, contents(t, bundle)["server-env"], "NPM_TOKEN=passed-on-request")
		})

		run("servers and skills, and no second checklist", func(t *testing.T, s talk) {
			request, _ := s.try(
				use("mcp__my_files__read_text_file", args{"path": dir + "/a.go"}), use("Skill", args{"skill": "tidy"}),
			)
			holds(t, request.Tail, "package a", "Sweep first.")
			lacks(t, request.Body, "LEAK")
			judged := j.take()
			if len(judged) != 2 || judged[0].Tool != "mcp__my_files__read_text_file" || judged[1].Query != "tidy" {
				t.Errorf("judged %+v", judged)
			}
			lacks(t, strings.Join(request.Tools, " "), "Todo", "Task")
		})

		run("a server's error is masked", func(t *testing.T, s talk) {
			must(t, os.Symlink(outside, filepath.Join(dir, "away")))
			must(t, os.WriteFile(filepath.Join(outside, "LEAK-token"), nil, 0o644))
			must(t, os.Symlink("away/LEAK-token", filepath.Join(dir, "link")))
			request, _ := s.try(use("mcp__my_files__read_text_file", args{"path": dir + "/link"}))
			allFail(t, request)
			holds(t, request.Tail, outside+"/"+environ.Masked)
			lacks(t, request.Body, "LEAK")
		})

		run("a file that was never read is not replaced", func(t *testing.T, s talk) {
			request, _ := s.try(write(dir + "/unread.txt"))
			allFail(t, request)
			if got := contents(t, dir)["unread.txt"]; got != "mine" {
				t.Errorf("it holds %q", got)
			}
		})

		run("a server's roots are not widened", func(t *testing.T, s talk) {
			request, _ := s.try(use("mcp__my_files__read_text_file", args{"path": outside + "/far.txt"}))
			allFail(t, request)
		})

		run("interrupt a prompt", func(t *testing.T, s talk) {
			b.api.Add(rule{When: "now wait", Calls: []call{bash("touch undecided")}})
			ended := s.send("now wait").later()
			receive(t, waiting)
			must(t, s.Interrupt())
			got := receive(t, ended)
			s.send("and now").turn()
			if _, err := os.Stat(dir + "/undecided"); err == nil || !got.Interrupted {
				t.Errorf("the command ran: %v; got %+v", err == nil, got)
			}
		})

		session.Stop()
		if ran, _ := os.ReadDir(markers); len(ran) > 0 {
			t.Errorf("these ran: %v", ran)
		}
		holdsLock(t, bundle, a, agent.Execute)

		t.Run("a server that does not start is named", func(t *testing.T) {
			spec.Grant.Servers = []agent.Server{{Name: "broken", Command: []string{"false"}}}
			_, err := a.Start(t.Context(), spec)
			if failure, ok := errors.AsType[*agent.Failure](err); !ok || !strings.Contains(failure.Message, `"broken" did not start`) {
				t.Errorf("got %v", err)
			}
		})
		t.Run("a yes reaches outside the repository, and a mention does not", func(t *testing.T) {
			spec.Grant.Servers = nil
			s := b.start(t, a, spec)
			s.send("see @" + outside + "/imported.txt").turn()
			request, _ := s.try(read(outside + "/far.txt"))
			holds(t, request.Results[0].Text, "from afar")
			lacks(t, request.Body, "LEAK")
		})
		t.Run("no command runs if a sandbox is demanded and there is none", func(t *testing.T) {
			b.WriteFile(".claude/settings.json", `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`)
			spec := spec
			spec.Access = b.access(t, dir)
			policy := permit.NewPolicy(spec.Rules(), permit.Places{Root: dir})
			spec.Grant.Judge = func(_ context.Context, call agent.Call) agent.Verdict {
				return agent.Verdict{Allow: policy.Judge(call).Effect == permit.Allow}
			}
			request, _ := b.start(t, a, spec).try(bash("touch unconfined"))
			allFail(t, request)
		})
		// With other variables, opencode would start a second process.
		t.Run("rules", func(t *testing.T) { testRules(t, b, a, spec.PassEnv) })
	})
}
