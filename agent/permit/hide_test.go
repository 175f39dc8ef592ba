package permit

import (
	"strings"
	"testing"

	"ultraplan/agent"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/repo/repotest"
)

func TestGitObeysDenyRules(t *testing.T) {
	const hidden = "not for models"
	root := repotest.New(t, repotest.Files{
		"open.txt": "for all\n", "Vault/a.txt": hidden, "deep/prod.tfvars": hidden, "deep/one (1).txt": hidden,
		".claude/settings.json": `{"permissions": {"deny": ["Read(./vault/**)", "Read(*.tfvars)", "Read(/deep/one (1).txt)", "Edit(open.txt)", "Read(//elsewhere/**)"]}}`,
	})
	repotest.Write(t, root, repotest.Files{"Vault/a.txt": hidden + " either", "open.txt": "for all of us\n"})
	r := &repo.Repo{}
	access, err := loadAccess(t, t.TempDir(), root)
	if err == nil {
		r, err = repo.At(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	r = access.Restrict(r)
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

func loadAccess(t *testing.T, home, root string) (agent.Access, error) {
	t.Helper()
	r, err := repo.At(root)
	if err != nil {
		t.Fatal(err)
	}
	return LoadAccess([]string{"HOME=" + home}, r)
}
