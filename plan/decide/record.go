package decide

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/text"
)

const (
	recordSuffix = ".jsonl"
	// maxRecord bounds the memory that reading one record takes.
	maxRecord  = 64 << 20
	maxSession = 16 << 20
)

// snapshot is one line of a record. Each holds the whole session.
type snapshot struct {
	Timestamp string              `json:"timestamp"`
	Phase     state.DecisionPhase `json:"phase"`
	Session   Session             `json:"session"`
}

// latest reads the last whole line of a record.
func latest(folder disk.Folder, id string) (Session, error) {
	record, err := readRecord(folder, recordFile(id))
	if err != nil {
		return Session{}, err
	}
	for i, line := range slices.Backward(strings.Split(record, "\n")) {
		if !json.Valid([]byte(line)) {
			continue
		}
		var last snapshot
		err = json.Unmarshal([]byte(line), &last)
		if err == nil && last.Session.SessionID == "" {
			err = errors.New("it has no session.sessionId")
		}
		if err != nil {
			return Session{}, fmt.Errorf("%s: line %d is not a session: %w; mend the line, or delete it to go back one step", folder.Path(recordFile(id)), i+1, err)
		}
		// The file's name was checked, and the id inside it was not.
		last.Session.SessionID = id
		return last.Session, nil
	}
	return Session{}, fmt.Errorf("%s: no line of it holds a whole session; restore the file, or start a new session", folder.Path(recordFile(id)))
}

func readRecord(folder disk.Folder, name string) (string, error) {
	if info, err := os.Lstat(folder.Path(name)); err == nil && info.Size() > maxRecord {
		return "", fmt.Errorf("%s: it is over the limit of %d MB; keep only its last line", folder.Path(name), maxRecord>>20)
	}
	data, err := folder.Read(name)
	if err != nil {
		return "", err
	}
	if file, err := text.Decode(data); err == nil {
		return file.Text, nil
	}
	// A crash can cut a line inside a character, or fill it with zeros.
	return strings.ToValidUTF8(string(data), "\ufffd"), nil
}

func appendSnapshot(folder disk.Folder, s Session) error {
	name := recordFile(s.SessionID)
	line, err := json.Marshal(snapshot{Timestamp: state.DecisionTime(s.UpdatedAt), Phase: s.Phase, Session: s})
	if err != nil {
		return err
	}
	if len(line) > maxSession {
		return fmt.Errorf("the session would be over the limit of %d MB; send shorter texts", maxSession>>20)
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
