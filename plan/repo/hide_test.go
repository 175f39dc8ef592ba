package repo

import (
	"strings"
	"testing"

	"ultraplan/agent/permit"
	"ultraplan/plan/repo/repotest"
)

func TestGitObeysDenyRules(t *testing.T) {
	const hidden = "not for models"
	root := repotest.New(t, repotest.Files{
		"open.txt": "for all\n", "Vault/a.txt": hidden, "deep/prod.tfvars": hidden, "deep/one (1).txt": hidden,
		".claude/settings.json": `{"permissions": {"deny": ["Read(./vault/**)", "Read(*.tfvars)", "Read(/deep/one (1).txt)", "Edit(open.txt)", "Read(//elsewhere/**)"]}}`,
	})
	repotest.Write(t, root, repotest.Files{"Vault/a.txt": hidden + " either", "open.txt": "for all of us\n"})
	r := open(t, root).Hiding(permit.ReadBans("", root))
	for _, command := range []string{"show", "diff", "log -p", "log -p -- *.txt", "blame open.txt"} {
		if out, err := r.Git(t.Context(), strings.Fields(command)); err != nil || strings.Contains(out, hidden) || !strings.Contains(out, "for all") {
			t.Errorf("git %s: %v\n%s", command, err, out)
		}
	}
	for _, command := range []string{"show HEAD:Vault/a.txt", "blame deep/prod.tfvars", "diff -- Vault/a.txt"} {
		if out, err := r.Git(t.Context(), strings.Fields(command)); err == nil || !strings.Contains(err.Error(), "deny rule") {
			t.Errorf("git %s: %v\n%s", command, err, out)
		}
	}
}
