package repo

import (
	"strings"
	"testing"

	"ultraplan/plan/sys/repo/repotest"
)

func TestTheStandInAnswersAsScriptsExpect(t *testing.T) {
	root := repotest.New(t, repotest.Files{"a.txt": "one\n", ".env": "old\n", "vault/b.txt": "old\n"})
	t.Chdir(root)
	answer := func(command string) string {
		var out strings.Builder
		if !ServesGit(strings.Fields(command)) {
			t.Errorf("git %s is not served", command)
		}
		if err := answerPlainly(GitStandIn([]string{root + "/vault"})[1], withoutPager(strings.Fields(command)), &out); err != nil {
			return err.Error()
		}
		return out.String()
	}
	if got := answer("status --porcelain") + answer("diff"); got != "" {
		t.Errorf("a clean tree gives %q", got)
	}
	repotest.Write(t, root, repotest.Files{"a.txt": strings.Repeat("two\n", 20_000), ".env": "new\n", "vault/b.txt": "new\n"})
	for command, want := range map[string]string{
		"status -sb a.txt":            "## main\n M a.txt\n",
		"status -s a.txt":             " M a.txt\n",
		"--no-pager diff --name-only": "a.txt\n",
		"diff":                        repotest.Git(t, root, "diff", "a.txt") + "\n",
		"show HEAD:.env":              ".env is named like a secret and cannot be read; do without its content",
	} {
		if got := answer(command); got != want {
			t.Errorf("git %s gives %.200q, want %.200q", command, got, want)
		}
	}
}
