package decide

import (
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"ultraplan/plan/state"
)

const indexFile = "yggdrasil-plans-index.json"

// Entry is what the index says of a session.
type Entry struct {
	Problem        string              `json:"problem"`
	Name           string              `json:"name,omitempty"`
	CreatedAt      string              `json:"createdAt"`
	FinalizedAt    *string             `json:"finalizedAt"`
	SelectedBranch *string             `json:"selectedBranch"`
	Phase          state.DecisionPhase `json:"phase"`
	FilePaths      FilePaths           `json:"filePaths"`
}

// FilePaths name a session's files within its folder.
type FilePaths struct {
	JSONL    string  `json:"jsonl"`
	Markdown *string `json:"markdown"`
}

// Entry sums up a session as it stands.
func (st Store) Entry(s Session) Entry {
	entry := Entry{
		Problem: s.Problem, Name: s.name(), CreatedAt: state.DecisionTime(s.CreatedAt), Phase: s.Phase,
		FilePaths: FilePaths{JSONL: recordFile(s.SessionID)},
	}
	if s.Finalized() {
		entry.FinalizedAt, entry.SelectedBranch = new(state.DecisionTime(s.UpdatedAt)), new(s.SelectedApproach)
		if st.folder.Exists(s.markdownFile()) {
			entry.FilePaths.Markdown = new(s.markdownFile())
		}
	}
	return entry
}

// readIndex leaves the entries unread, so that those of other programs survive whole.
func (st Store) readIndex() (map[string]json.RawMessage, error) {
	file, err := st.folder.ReadText(indexFile, maxRecord)
	if err != nil {
		return nil, err
	}
	var index map[string]json.RawMessage
	err = json.Unmarshal([]byte(file.Text), &index)
	return index, err
}

// updateIndex enters a session. An index that is lost or broken is made anew
// from the records, and the broken one is kept beside it.
func (st Store) updateIndex(s Session) error {
	sessions := []Session{s}
	index, err := st.readIndex()
	if err != nil || index == nil {
		if err := st.keepBrokenIndex(); err != nil {
			return err
		}
		sessions, err = st.List()
		if err != nil {
			return err
		}
		index = map[string]json.RawMessage{}
	}
	for _, session := range sessions {
		index[session.SessionID], err = json.Marshal(st.Entry(session))
		if err != nil {
			return err
		}
	}
	data, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	return st.folder.Write(indexFile, append(data, '\n'))
}

func (st Store) keepBrokenIndex() error {
	data, err := st.folder.Read(indexFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return st.folder.Write(indexFile+time.Now().UTC().Format(".20060102T150405.broken"), data)
}
