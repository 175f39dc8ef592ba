package journal

import (
	"fmt"
	"os"
	"path"

	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Versions keeps the texts that a journal names by hash, such as the plan's revisions.
type Versions struct{ state disk.Folder }

// Folder is where they are. Only its owner can read it, since any file may be among them.
func (v Versions) Folder() disk.Folder { return v.state.Sub("revisions") }

// Keep stores a content, and returns its hash.
func (v Versions) Keep(content string) (string, error) {
	hash := text.Hash(content)
	if _, err := v.Load(hash); err == nil {
		return hash, nil
	}
	err := v.Folder().Do(true, func(root *os.Root) error { return root.Chmod(".", 0o700) })
	if err != nil {
		return "", disk.Explain(v.Folder().Path(""), err)
	}
	return hash, v.Folder().Write(hash+".md", []byte(content))
}

// Load returns the content with that hash, and never another.
func (v Versions) Load(hash string) (string, error) {
	data, err := v.Folder().Read(path.Base(hash) + ".md")
	if err != nil || text.Hash(string(data)) != hash {
		return "", fmt.Errorf("that version is missing or has been altered in %s", v.Folder().Path(""))
	}
	return string(data), nil
}
