package repo

import (
	"context"
	"fmt"
	"path/filepath"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// OwnData is what git keeps for one working tree alone, and deletes with it.
type OwnData struct{ repo *Repo }

// OwnDataOf gives that of a repository's tree.
func OwnDataOf(r *Repo) OwnData { return OwnData{r} }

// HoldsAutostash reports whether the merge that is under way has set uncommitted work aside.
func (d OwnData) HoldsAutostash(ctx context.Context) bool {
	commit, _ := d.repo.History().commit(ctx, "MERGE_AUTOSTASH") // mostly there is none
	return commit != ""
}

var leavesDetached = text.NewPattern(`(?m)^checkout: moving from ([0-9a-f]{40,}) to `)

// LeftDetached lists the commits at which this tree's HEAD was detached until a checkout, the latest first.
func (d OwnData) LeftDetached(ctx context.Context) (commits []string) {
	log, _ := d.repo.Inert().Run(ctx, "", "log", "--walk-reflogs", "--format=%gs", "HEAD", "--") // it fails where none is kept
	for _, move := range leavesDetached().FindAllStringSubmatch(log, -1) {
		if commit, _ := d.repo.History().commit(ctx, move[1]); commit != "" {
			commits = append(commits, commit)
		}
	}
	return commits
}

// ModulesFolder holds git's data of this tree's submodules, even of those that are not checked out.
func (d OwnData) ModulesFolder() string {
	own, _ := d.repo.gitFolders()
	return filepath.Join(own, "modules")
}

// Adrift fails for a worktree whose repository is no longer where it was.
func (d OwnData) Adrift() error {
	if own, _ := d.repo.gitFolders(); d.repo.IsGit() && !disk.Exists(own) {
		return fmt.Errorf("a worktree has lost its repository, as after a move; in the repository, run 'git worktree repair %s'", text.Line(d.repo.top))
	}
	return nil
}
