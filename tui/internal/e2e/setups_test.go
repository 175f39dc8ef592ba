package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ultraplan/agent/agenttest"
	"ultraplan/agent/environ"
)

// setup is one way in which a user has an agent set up. In its texts, API stands
// for the scripted service's address, HOME_DIR for the user's home and PROJECT_DIR for the project. Endpoints
// differ in their paths, and instructions hold markers of the form MARK-name.
type setup struct {
	env     []string
	home    map[string]string // files; those in bin/ are shell scripts on PATH
	project map[string]string // files; those that start with ../ lie above it
	managed map[string]string // files of an organisation
	launch  string            // the folder in which both programs start
	flags   []string          // ultraplan's

	// want is what arrives from both programs. It shows that the set-up took effect.
	want []string
	// differs is what arrives from ultraplan alone, where docs/agents.md lists a difference.
	differs []string
	says    string // in ultraplan's first line
}

const setupPlan = "# Implementation Plan: Total the cart\n\n## Context\nThe cart has no total.\n\n## Changes\n\n### Cart\n" +
	"- **File**: `cart/cart.go`\n\n## Implementation Sequence\n1. Add the total to `cart/cart.go`\n\n## Verification\n`true`\n"

var marker = regexp.MustCompile(`MARK-[a-z]+(-[a-z]+)*`)

// compareSetups runs the plain program and ultraplan on each set-up. The model reads
// cart/cart.go, and the test compares where the last request went and what it held.
func compareSetups(t *testing.T, newUser func(testing.TB, *agenttest.API) agenttest.Setup, plain []string, table map[string]setup) {
	t.Parallel()
	for name, row := range table {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api := agenttest.NewAPI(t)
			user := newUser(t, api)
			p := row.build(t, user, api)
			arrives := func(program string, args ...string) (string, string) {
				before := len(api.Requests())
				output, err := row.command(p, program, args).CombinedOutput()
				requests := slices.DeleteFunc(api.Requests()[before:], func(r agenttest.Request) bool { return len(r.Results) == 0 })
				if err != nil || len(requests) == 0 {
					t.Fatalf("%s: %v\n%s", program, err, output)
				}
				return arrival(requests[0]), string(output)
			}
			// ultraplan goes first, since plain opencode changes the files that it reads.
			ours, output := arrives(binary, append([]string{"--quick", "Total the cart"}, row.flags...)...)
			theirs := plainArrival(t, user.Release, plain, row, func() string {
				arrived, _ := arrives(environ.Env(p.env).LookPath(plain[0]), plain[1:]...)
				return arrived
			})
			if (ours == theirs) != (row.differs == nil) {
				t.Errorf("from %s: %s\nfrom ultraplan: %s", plain[0], theirs, ours)
			}
			p.shows(theirs, row.want...)
			p.shows(ours, row.differs...)
			first, _, _ := strings.Cut(output, "\n")
			p.shows(first, row.says)
		})
	}
}

func arrival(r agenttest.Request) string {
	var asked struct{ Reasoning struct{ Effort string } }
	_ = json.Unmarshal([]byte(r.Raw), &asked) // the service has read it already
	markers := slices.Compact(slices.Sorted(slices.Values(marker.FindAllString(r.Raw, -1))))
	return fmt.Sprintf("path=%s model=%s key=%s token=%s effort=%s thinks=%t marks=%v", r.Path, r.Model, r.Key, r.Token, asked.Reasoning.Effort,
		strings.Contains(r.Raw, `"thinking":{"type":"adaptive"`), strings.ReplaceAll(fmt.Sprint(markers), "MARK-", ""))
}

func (s setup) build(t *testing.T, user agenttest.Setup, api *agenttest.API) *project {
	fill := strings.NewReplacer("API/", api.URL+"/", "HOME_DIR", user.Home).Replace
	files := map[string]string{"cart/cart.go": "package cart\n", "packages/api/api.go": "package api\n"}
	maps.Copy(files, s.project)
	for name, content := range files {
		files[name] = fill(content)
	}
	p := newProject(t, files)
	for _, entry := range s.env {
		user = user.With(fill(entry))
	}
	installed, err := filepath.EvalSymlinks(environ.Env(user.Env).LookPath(user.Name))
	must(t, err)
	for name, content := range s.home {
		if script, isScript := strings.CutPrefix(name, "bin/"); isScript {
			user.Script(script, strings.ReplaceAll(content, "INSTALLED", installed))
		} else {
			user.WriteFile(name, strings.ReplaceAll(fill(content), "PROJECT_DIR", p.dir))
		}
	}
	for name, content := range s.managed {
		user.WriteFile("managed/"+name, fill(content))
	}
	p.env, p.home = user.Env, user.Home
	api.Add(agenttest.Rule{Times: agenttest.Always, Answer: func(r agenttest.Request) agenttest.Rule {
		switch {
		case len(r.Results) == 0 && (slices.Contains(r.Tools, "Read") || user.Name == "codex"): // which has no such tool
			return useTool("Read", fields{"file_path": p.path("cart/cart.go")})
		case len(r.Results) > 0 && r.Results[0].Tool == "Read" && slices.Contains(r.Tools, "write_plan"):
			return useTool("write_plan", fields{"markdown": setupPlan, "final": true})
		}
		return agenttest.Rule{Text: "Done."}
	}})
	return p
}

// command puts an organisation's files in their place by a mount that only the program sees.
func (s setup) command(p *project, program string, args []string) *exec.Cmd {
	if s.managed != nil {
		if runtime.GOOS != "linux" {
			p.t.Skip("only Linux has such mounts")
		}
		bwrap, err := exec.LookPath("bwrap")
		if err != nil {
			agenttest.Lacks(p.t, err)
		}
		args = append([]string{
			"--dev-bind", "/", "/", "--tmpfs", "/etc", "--ro-bind", filepath.Join(p.home, "managed"), "/etc/claude-code", program,
		}, args...)
		program = bwrap
	}
	cmd := exec.CommandContext(p.t.Context(), program, args...)
	cmd.Dir, cmd.Env = p.path(cmp.Or(s.launch, ".")), p.env
	return cmd
}
