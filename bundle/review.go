package bundle

import (
	"errors"
	"sync"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
)

// ErrChanged refuses an edit or a confirmation of content that is no longer on
// disk. The review has been reloaded, and nothing was written.
var ErrChanged = errors.New("the bundle was changed elsewhere in the meantime; look it over and try again")

const maxUndo = 200

// Review is a bundle folder with the user's toggles, which are saved at each
// change. It holds no lock, so a review stuck on a dead link keeps nobody out;
// instead, each write first checks that the files are still as they were read.
// It is safe for concurrent use.
type Review struct {
	folder disk.Folder
	trust  disk.Trust

	mu sync.Mutex
	state
	skills   map[skillID]SkillFiles
	assessor *assessor
	undo     []step
}

type skillID struct{ name, dir string }

// step is an edit, with the bundle as it was before.
type step struct {
	what   string
	before Bundle
}

func newReview(folder disk.Folder, trust disk.Trust) *Review {
	root := folder.Path("")
	if r, err := repo.Open(root); err == nil {
		root = r.Root
	}
	return &Review{folder: folder, trust: trust, skills: map[skillID]SkillFiles{}, assessor: newAssessor(root)}
}

// Open reads a bundle folder, and writes nothing. With no bundle.json there, its
// error is fs.ErrNotExist.
func Open(folder disk.Folder, trust disk.Trust) (*Review, error) {
	r := newReview(folder, trust)
	if _, err := r.reload(); err != nil {
		return nil, err
	}
	return r, nil
}

// Create writes a new bundle, unconfirmed. The folder must be Vacant, of the records too.
func Create(folder disk.Folder, trust disk.Trust, b Bundle, records ...string) (*Review, error) {
	if err := Vacant(folder, records...); err != nil {
		return nil, err
	}
	r := newReview(folder, trust)
	if err := r.publish(toggles{Format: togglesFormat, Draft: b.Clone()}); err != nil {
		return nil, err
	}
	r.readSkills()
	return r, nil
}

// Folder is the bundle folder.
func (r *Review) Folder() disk.Folder { return r.folder }

func (r *Review) dir() string { return r.folder.Path("") }

// Files are the absolute paths to watch for a reason to Reload.
func (r *Review) Files() []string { return []string{r.folder.Path(File), r.folder.Path(togglesFile)} }

// Bundle is the bundle as the user has it now, switched-off items included.
func (r *Review) Bundle() Bundle {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Draft.Clone()
}

// Notice is a sentence on something unusual that was found in the folder, or "".
func (r *Review) Notice() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.notice
}

// Reload reads the folder again, skill files included. After an error the review is as it was.
func (r *Review) Reload() (changed bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reload()
}

func (r *Review) reload() (changed bool, err error) {
	changed, err = r.reloadSources()
	if err != nil {
		return false, err
	}
	return r.readSkills() || changed, nil
}

func (r *Review) reloadSources() (changed bool, err error) {
	from, err := readSources(r.folder)
	if err != nil || (from == r.from && from.bundle != "") {
		return false, err
	}
	read, err := r.parse(from)
	if err != nil {
		return false, err
	}
	r.state, r.undo = read, nil
	return true, nil
}

// readSkills reads the files of the skills that are on, and reports whether any differ.
func (r *Review) readSkills() (changed bool) {
	for _, skill := range r.Draft.Skills {
		if skill.Enabled {
			id, files := skillID{skill.Name, skill.Dir}, readSkill(r.folder, skill)
			before, known := r.skills[id]
			changed = changed || (known && before.digest != files.digest)
			r.skills[id] = files
		}
	}
	return changed
}

// SkillFiles is what the agent would be given for a skill, as last read.
func (r *Review) SkillFiles(skill Skill) SkillFiles {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.skillFiles(skill)
}

func (r *Review) skillFiles(skill Skill) SkillFiles {
	id := skillID{skill.Name, skill.Dir}
	if _, known := r.skills[id]; !known {
		r.skills[id] = readSkill(r.folder, skill)
	}
	return r.skills[id]
}

// Edit changes the bundle and saves the toggles. Undo will call the change what.
// After an error nothing has changed, unless it is ErrChanged.
func (r *Review) Edit(what string, change func(*Bundle)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := unchanged(r.reloadSources()); err != nil {
		return err
	}
	before, next := r.Draft, r.toggles
	next.Draft = before.Clone()
	change(&next.Draft)
	if err := r.save(next); err != nil {
		return err
	}
	r.notice = ""
	r.undo = append(r.undo[max(0, len(r.undo)+1-maxUndo):], step{what, before})
	return nil
}

// Undo takes back the last edit, and returns what it was called, or "" if there is none.
func (r *Review) Undo() (what string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := unchanged(r.reloadSources()); err != nil || len(r.undo) == 0 {
		return "", err
	}
	last, next := r.undo[len(r.undo)-1], r.toggles
	next.Draft = last.before
	if err := r.save(next); err != nil {
		return "", err
	}
	r.undo = r.undo[:len(r.undo)-1]
	return last.what, nil
}

func unchanged(changed bool, err error) error {
	if changed {
		return ErrChanged
	}
	return err
}

// Root is the repository against which paths are judged to be outside.
func (r *Review) Root() string { return r.assessor.root }
