package disk

import "ultraplan/plan/sys/text"

// Draft is a file for text that is still being typed, so that it outlives a kill or
// a dropped link.
type Draft struct {
	Folder Folder
	Name   string
}

// Path is the absolute path of the draft's file.
func (d Draft) Path() string { return d.Folder.Path(d.Name) }

// Read returns the text. If there is no draft, the error is fs.ErrNotExist.
func (d Draft) Read() (string, error) {
	file, err := d.Folder.ReadText(d.Name, text.MaxPlan)
	return file.Text, err
}

// Text gives the text, or "" for a draft that is missing or cannot be read.
func (d Draft) Text() string {
	typed, _ := d.Read()
	return typed
}

// Save replaces the text, quickly enough for each key. Saving "" removes the draft.
func (d Draft) Save(typed string) error {
	if typed == "" {
		return d.Folder.Remove(d.Name)
	}
	return d.Folder.WriteUnsynced(d.Name, []byte(typed))
}
