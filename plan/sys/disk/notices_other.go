//go:build !linux

package disk

// Notices tell of no change here, so each folder must be looked at.
type Notices struct{}

func NewNotices(Subject) *Notices { return &Notices{} }

func (*Notices) Follow(string) bool { return false }

func (*Notices) Take() (FolderChanges, bool) { return FolderChanges{}, true }

func (*Notices) Close() {}
