package attach

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"ultraplan/plan/journal"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

// Keep records attachments in a journal. It first copies the images and the files outside the repository.
func (s Source) Keep(j *journal.Journal, attachments []state.Attachment) error {
	var events []state.Event
	for _, a := range attachments {
		if a.MediaType != "" || filepath.IsAbs(a.Path) {
			data, err := s.original(a)
			if a.MediaType == "" && s.Mask != nil && utf8.Valid(data) {
				data = []byte(s.Mask(string(data)))
			}
			if err == nil {
				a.Hash = text.Hash(string(data))
				err = copies(j.Place).Write(copyName(a), data)
			}
			if err != nil {
				return fmt.Errorf("attach %s: %w", a.Name, err)
			}
		}
		events = append(events, state.Attached(a))
	}
	if len(events) == 0 {
		return nil
	}
	return j.Record(events...)
}

// copies is the folder of a plan's copies. git ignores it, and it is archived with the plan.
func copies(place journal.Place) disk.Folder { return place.StateFolder().Sub("attachments") }

func copyName(a state.Attachment) string {
	return a.Hash[:min(len(a.Hash), 12)] + "/" + filepath.Base(a.Path)
}

func (s Source) absolute(a state.Attachment) string {
	if filepath.IsAbs(a.Path) {
		return a.Path
	}
	return filepath.Join(s.Repo.Root, filepath.FromSlash(a.Path))
}

func (s Source) original(a state.Attachment) ([]byte, error) {
	path := s.absolute(a)
	if isNoFile(path) {
		return nil, fmt.Errorf("%s is no longer a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, disk.Explain(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if len(data) > MaxFile {
		return nil, fmt.Errorf("%s is over %d MB", path, MaxFile>>20)
	}
	return data, disk.Explain(path, err)
}

// copyOf gives exactly what was attached. A copy that is gone, as after `git clean -X`,
// is made again if the original is unchanged.
func (s Source) copyOf(place journal.Place, a state.Attachment) ([]byte, error) {
	if data, err := copies(place).Read(copyName(a)); err == nil && text.Hash(string(data)) == a.Hash {
		return data, nil
	}
	data, err := s.original(a)
	if err != nil || text.Hash(string(data)) != a.Hash {
		return nil, fmt.Errorf("its copy in %s is gone or altered; attach it again", copies(place).Path(""))
	}
	return data, copies(place).Write(copyName(a), data)
}
