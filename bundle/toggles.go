package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

const togglesFormat = 1

// toggles is the file beside bundle.json that holds a review in progress.
type toggles struct {
	Format int `json:"format"`
	// Draft is the bundle as the user has it now, switched-off rules included.
	Draft Bundle `json:"draft"`
	// Base is bundle.json as it was last seen, by which a hand edit is recognised.
	Base Bundle `json:"base"`
	// Planned is what the approved plan last called for, in the workbench.
	Planned Bundle `json:"planned,omitzero"`
	// Confirmed is the hash to revoke at the next confirmation. It proves nothing.
	Confirmed string `json:"confirmed,omitempty"`
	// Exported are the hashes of the files that the last confirmation wrote.
	Exported []string `json:"exported,omitempty"`
}

// sources is the text of the two files. Toggles is empty if there is none.
type sources struct{ bundle, toggles string }

func readSources(folder disk.Folder) (sources, error) {
	main, err := folder.ReadText(File, maxSize)
	if err != nil {
		return sources{}, err
	}
	own, err := folder.ReadText(togglesFile, 4*maxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return sources{}, fmt.Errorf("%w; delete it to review %s afresh", err, File)
	}
	return sources{bundle: main.Text, toggles: own.Text}, nil
}

// state is a bundle folder as it was read.
type state struct {
	toggles
	from sources
	// own means that this user's program wrote the toggles file, in this folder.
	own bool
	// displaced means that the next save drops something of the toggles file.
	displaced bool
	notice    string
}

func (r *Review) parse(from sources) (state, error) {
	current, err := Parse(from.bundle)
	if err != nil {
		return state{}, fmt.Errorf("%s: %w; correct the file, which was left as it is", r.folder.Path(File), err)
	}
	s := state{from: from, toggles: toggles{Format: togglesFormat, Draft: current.Clone(), Base: current}}
	if from.toggles == "" {
		return s, nil
	}
	var found toggles
	readable := json.Unmarshal([]byte(from.toggles), &found) == nil && found.Format == togglesFormat
	if !readable || !r.trust.Holds(r.dir(), disk.Authorship, text.Hash(from.toggles)) {
		s.Draft.Offer(Bundle{Rules: listed(found.Draft.Rules)})
		s.displaced = true
		s.notice = togglesFile + " was not written by your own review of this folder, so it switches nothing on or off"
		return s, nil
	}
	s.toggles, s.own = found, true
	s.follow(current)
	return s, nil
}

// follow takes in what has happened to bundle.json since the toggles were saved.
func (s *state) follow(current Bundle) {
	was, draft := s.Base, s.Draft.published(s.Base)
	s.Base = current
	// It equals the draft if a confirmation was cut off between the two files.
	if !same(current, was) && !same(current, draft) {
		s.Draft, s.displaced = s.Draft.rebase(was, current), !same(was, draft)
		s.notice = File + " was changed outside this review; its changes are taken in"
	}
	if s.planEdited() {
		s.Draft.PlanMarkdown = s.Planned.PlanMarkdown
		s.notice = "the plan in " + File + " is not the approved one, and is left out; edit the workbench's plan.md instead"
	}
}

// planEdited reports that the workbench's export of plan.md was changed in bundle.json.
func (s *state) planEdited() bool {
	return s.Planned.PlanMarkdown != "" && s.Base.PlanMarkdown != s.Planned.PlanMarkdown
}

// listed drops the rules of a foreign file that belong to no list, and its claims about the rest.
func listed(rules []Rule) (kept []Rule) {
	for _, rule := range rules {
		if rule.List.strength() >= 0 {
			kept = append(kept, Rule{Text: rule.Text, List: rule.List})
		}
	}
	return kept
}

// save writes the toggles file. It is vouched for first, so that a crash at any
// point leaves a file that counts.
func (r *Review) save(next toggles) error {
	data := string(encode(next))
	if data == r.from.toggles && r.own {
		r.toggles = next
		return nil
	}
	if r.displaced {
		if err := r.keepCopy(togglesFile, r.from.toggles); err != nil {
			return err
		}
	}
	if err := r.trust.Record(r.dir(), disk.Authorship, text.Hash(data)); err != nil {
		return err
	}
	if err := r.folder.Write(togglesFile, []byte(data)); err != nil {
		return err
	}
	previous := r.from.toggles
	r.toggles = next
	r.from.toggles = data
	r.own = true
	r.displaced = false
	if previous == data {
		return nil
	}
	return r.trust.Revoke(r.dir(), disk.Authorship, text.Hash(previous))
}

// publish writes the draft to bundle.json as well.
func (r *Review) publish(next toggles) error {
	next.Base = next.Draft.published(r.Base)
	data := encode(next.Base.document())
	if len(data) > maxSize {
		return fmt.Errorf("%s would be over the limit of %d MB; shorten its texts", r.folder.Path(File), maxSize>>20)
	}
	if _, err := Parse(string(data)); err != nil {
		return fmt.Errorf("%s would not be valid: %w; correct that entry", r.folder.Path(File), err)
	}
	if r.planEdited() {
		if err := r.keepCopy(File, r.from.bundle); err != nil {
			return err
		}
	}
	if err := r.folder.Write(File, data); err != nil {
		return err
	}
	r.from.bundle = string(data)
	return r.save(next)
}

// keepCopy sets aside the content of a file that is about to be replaced. An earlier copy stays, under a name with its hash.
func (r *Review) keepCopy(name, content string) error {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	latest := stem + ".old" + extension
	if earlier, err := r.folder.Read(latest); err == nil && string(earlier) != content {
		if err := r.folder.Write(stem+"."+text.Hash(string(earlier))[:8]+".old"+extension, earlier); err != nil {
			return err
		}
	}
	return r.folder.Write(latest, []byte(content))
}

// PutBack writes the bundle's files again, as they were last read, if bundle.json is gone.
// It is slow, since it first waits for a removal that may be under way.
func (r *Review) PutBack() error {
	r.folder.AwaitRemoval()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.folder.Exists(File) {
		return nil
	}
	if _, err := r.export(); err != nil {
		return err
	}
	if err := r.folder.Write(togglesFile, []byte(r.from.toggles)); err != nil {
		return err
	}
	return r.folder.Write(File, []byte(r.from.bundle))
}
