package bundle

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Hash identifies the bundle's exact content as last read, with the files of the skills that are on.
func (r *Review) Hash() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hash()
}

func (r *Review) hash() string {
	var content strings.Builder
	content.Write(encode(r.Draft.document()))
	content.WriteString(r.Draft.Sandbox.digest())
	if r.Draft.Runners {
		content.WriteString("runners\n")
	}
	for _, skill := range r.Draft.Skills {
		if skill.Enabled {
			content.WriteString(r.skillFiles(skill).digest + "\n")
		}
	}
	return text.Hash(content.String())
}

// Confirm writes every file of the bundle, and records that this user agreed to
// exactly this content. If the folder no longer holds it, the error is ErrChanged.
func (r *Review) Confirm() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := unchanged(r.reload()); err != nil {
		return err
	}
	next := r.toggles
	if next.Confirmed != "" {
		if err := r.trust.Revoke(r.dir(), disk.Confirmation, next.Confirmed); err != nil {
			return err
		}
	}
	next.Confirmed = r.hash()
	var err error
	next.Exported, err = r.export()
	if err != nil {
		return err
	}
	// The record comes first, so that a review that is watching the files finds it.
	if err := r.trust.Record(r.dir(), disk.Confirmation, next.Confirmed); err != nil {
		return err
	}
	if err := r.publish(next); err != nil {
		return errors.Join(err, r.trust.Revoke(r.dir(), disk.Confirmation, next.Confirmed))
	}
	r.notice = ""
	return nil
}

// Confirmed reports whether this user confirmed this content, in this folder, and
// the folder still holds it. It reads the disk.
func (r *Review) Confirmed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash := r.hash()
	if !r.trust.Holds(r.dir(), disk.Confirmation, hash) {
		return false
	}
	now := &Review{folder: r.folder, trust: r.trust, state: r.state, skills: map[skillID]SkillFiles{}}
	_, err := now.reloadSources()
	return err == nil && now.hash() == hash && same(now.Base, now.Draft.published(now.Base))
}

// export writes the files that are made from bundle.json, and returns their
// hashes. A text that someone has edited there in the meantime is kept as a copy.
func (r *Review) export() (hashes []string, err error) {
	exports, earlier := r.Draft.published(r.Base).exports(), r.Base.exports()
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		found, _ := r.folder.Read(name) // what cannot be read cannot be kept
		known := bytes.Equal(found, exports[name]) || bytes.Equal(found, earlier[name]) || slices.Contains(r.Exported, text.Hash(string(found)))
		if len(found) > 0 && !known && path.Ext(name) == ".md" {
			if err := r.keepCopy(name, string(found)); err != nil {
				return nil, err
			}
		}
		if err := r.folder.Write(name, exports[name]); err != nil {
			return nil, err
		}
		hashes = append(hashes, text.Hash(string(exports[name])))
	}
	return hashes, nil
}
