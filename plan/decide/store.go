package decide

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"ultraplan/plan/sys/disk"
)

// ErrNotFound means that no record has the id.
var ErrNotFound = errors.New("no such session")

// Taken is the error for a new session whose id another has.
func Taken(id string) error {
	return fmt.Errorf("session %s exists already; send another planName, or go on with that sessionId", id)
}

// Store is a folder of records, which several processes may share. The records
// are the truth; the index beside them is kept for the format's other readers.
type Store struct{ folder disk.Folder }

// NewStore keeps records in a folder, which is made at the first write.
func NewStore(folder disk.Folder) Store { return Store{folder: folder} }

// Path is the absolute path of a session's record.
func (st Store) Path(s Session) string { return st.folder.Path(recordFile(s.SessionID)) }

// Load returns the latest state of a session.
func (st Store) Load(id string) (Session, error) {
	if err := checkID(id); err != nil {
		return Session{}, err
	}
	session, err := latest(st.folder, id)
	if errors.Is(err, fs.ErrNotExist) {
		return Session{}, fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	return session, err
}

// List returns every session that can be read, newest first.
func (st Store) List() ([]Session, error) {
	sessions, _, err := st.Scan()
	return sessions, err
}

// Scan reads every session, and says what is wrong with each record that it leaves out.
func (st Store) Scan() (sessions []Session, unreadable []string, err error) {
	entries, err := st.folder.List()
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), recordSuffix); ok {
			if session, err := st.Load(id); err == nil {
				sessions = append(sessions, session)
			} else if !errors.Is(err, ErrNotFound) {
				unreadable = append(unreadable, err.Error())
			}
		}
	}
	slices.SortStableFunc(sessions, func(a, b Session) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return sessions, unreadable, err
}

// Record returns the text of a session's record, with every state that it has had.
func (st Store) Record(s Session) (string, error) {
	if err := checkID(s.SessionID); err != nil {
		return "", err
	}
	return readRecord(st.folder, recordFile(s.SessionID))
}

// Markdown returns the plan that was saved when the session was finalized, as
// it is now. If there is none, the error is fs.ErrNotExist.
func (st Store) Markdown(s Session) (string, error) {
	if err := checkID(s.SessionID); err != nil {
		return "", err
	}
	file, err := st.folder.ReadText(s.markdownFile(), maxRecord)
	return file.Text, err
}

// Save records a session's new state, unless nothing but the time has changed.
// Times that are left zero are filled in.
func (st Store) Save(s Session) error {
	if err := checkID(s.SessionID); err != nil {
		return err
	}
	return st.locked(func() error {
		saved, _ := st.Load(s.SessionID) // a record that cannot be read is only added to
		s.UpdatedAt = cmp.Or(s.UpdatedAt, time.Now())
		s.CreatedAt = cmp.Or(s.CreatedAt, saved.CreatedAt, s.UpdatedAt)
		saved.UpdatedAt = s.UpdatedAt
		if same(saved, s) {
			return nil
		}
		return st.write(s, s.Finalized())
	})
}

func same(a, b Session) bool {
	first, _ := json.Marshal(a)
	second, err := json.Marshal(b)
	return err == nil && bytes.Equal(first, second)
}

// Apply makes a move and records it. The move starts from the session's latest
// state in this store, so that of another process is never lost, and from s if
// the store has none. After an error nothing has changed, and the session
// returned is the one that the move started from.
func (st Store) Apply(s Session, r Request) (Session, error) {
	// A move that is refused anyway must not make the folder.
	if _, err := s.apply(r, time.Now()); err != nil && !st.folder.Exists(".") {
		return s, err
	}
	err := st.locked(func() error {
		if saved, err := st.Load(s.SessionID); err == nil {
			s = saved
		}
		next, err := s.apply(r, time.Now())
		if err != nil {
			return err
		}
		if r.Phase == Init && st.taken(next) {
			return Taken(next.SessionID)
		}
		if err := st.write(next, next.Finalized() && !r.JSON); err != nil {
			return err
		}
		s = next
		return nil
	})
	return s, err
}

func (st Store) taken(s Session) bool {
	index, _ := st.readIndex()
	return index[s.SessionID] != nil || st.folder.Exists(recordFile(s.SessionID)) || st.folder.Exists(s.markdownFile())
}

// write counts as done once the record has its new line. What goes before that
// is taken back after a failure. The index may lag, and the next write mends it.
func (st Store) write(s Session, markdown bool) error {
	fresh := markdown && !st.folder.Exists(s.markdownFile())
	if markdown {
		if err := st.folder.Write(s.markdownFile(), []byte(s.Markdown())); err != nil {
			return err
		}
	}
	if err := appendSnapshot(st.folder, s); err != nil {
		if fresh {
			_ = st.folder.Remove(s.markdownFile())
		}
		return err
	}
	_ = st.updateIndex(s)
	return nil
}

// locked holds the folder itself, so that no lock file is left in a repository.
func (st Store) locked(do func() error) error {
	return st.folder.Do(true, func(*os.Root) error {
		lock := flock.New(st.folder.Path(""), flock.SetFlag(os.O_RDONLY))
		if err := lock.Lock(); err != nil {
			return disk.Explain(st.folder.Path(""), err)
		}
		defer lock.Close()
		return do()
	})
}
