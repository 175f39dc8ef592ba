package decide

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ultraplan/plan/disk"
)

const (
	recordSuffix = ".jsonl"
	// maxRecord bounds the memory that reading one record takes.
	maxRecord = 64 << 20
)

// snapshot is one line of a record. Each holds the whole session.
type snapshot struct {
	Timestamp string  `json:"timestamp"`
	Phase     Phase   `json:"phase"`
	Session   Session `json:"session"`
}

// latest reads the last whole line of a record.
func latest(folder disk.Folder, id string) (Session, error) {
	record, err := readRecord(folder, recordFile(id))
	if err != nil {
		return Session{}, err
	}
	for _, line := range slices.Backward(strings.Split(record, "\n")) {
		var last snapshot
		if json.Unmarshal([]byte(line), &last) == nil && last.Session.SessionID != "" {
			// The file's name was checked, and the id inside it was not.
			last.Session.SessionID = id
			return last.Session, nil
		}
	}
	return Session{}, fmt.Errorf("%s: no line of it holds a whole session; restore the file, or start a new session", folder.Path(recordFile(id)))
}

// readRecord puts up with a line that a crash cut inside a character or filled with zeros.
func readRecord(folder disk.Folder, name string) (string, error) {
	file, err := folder.ReadText(name, maxRecord)
	if err == nil {
		return file.Text, nil
	}
	data, readErr := folder.Read(name)
	if readErr != nil || len(data) > maxRecord {
		return "", err
	}
	return strings.ToValidUTF8(string(data), "\ufffd"), nil
}

func appendSnapshot(folder disk.Folder, s Session) error {
	name := recordFile(s.SessionID)
	line, err := json.Marshal(snapshot{Timestamp: stamp(s.UpdatedAt), Phase: s.Phase, Session: s})
	if err != nil {
		return err
	}
	record, err := readRecord(folder, name)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if record != "" && !strings.HasSuffix(record, "\n") {
		record += "\n"
	}
	return folder.Write(name, []byte(recent(record, maxRecord-len(line)-1)+string(line)+"\n"))
}

// recent drops the oldest states of a record until it fits in size bytes.
func recent(record string, size int) string {
	for record != "" && len(record) > size {
		_, record, _ = strings.Cut(record, "\n")
	}
	return record
}
