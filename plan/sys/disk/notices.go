package disk

// Subject is what Notices tell of.
type Subject int

// Names come and go in a folder. Contents are also the bytes and modes of its files.
const (
	Names Subject = iota
	Contents
)

// FolderChanges name folders by their absolute paths.
type FolderChanges struct {
	Changed  []string
	Replaced []string // it was moved, or may not be what it was, with all below it
}
