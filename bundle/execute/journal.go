package execute

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"ultraplan/plan/disk"
	"ultraplan/plan/text"
)

// journalFormat starts the chain of hashes, so a journal of another format is not trusted.
const journalFormat = "execution 1\n"

// journal is the append-only log of one plan's execution, with the file versions
// that it names. A clone or a pull can write here too, so each line is chained to
// those before it by a hash, and only the part whose last hash stands in the
// user's own record is believed.
type journal struct {
	state disk.Folder
	name  string
	trust disk.Trust
	chain string // the hash of the believed part
	size  int64  // its length; anything after it is cut off by the next append
}

// openJournal writes nothing. foreign reports whole lines that were not believed.
func openJournal(job Job, plan string) (j *journal, events []event, foreign bool, err error) {
	j = &journal{
		state: job.Folder.Sub("state"), name: "execute/" + text.Hash(plan)[:16] + ".jsonl",
		trust: disk.NewTrust(job.State), chain: text.Hash(journalFormat + plan + job.Dir),
	}
	data, err := j.state.Read(j.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, false, err
	}
	var lines [][]byte
	chains := []string{j.chain}
	for line := range bytes.Lines(data) {
		if bytes.HasSuffix(line, []byte("\n")) {
			lines, chains = append(lines, line), append(chains, text.Hash(chains[len(lines)]+string(line)))
		}
	}
	believed := len(lines)
	for believed > 0 && !j.trust.Holds(j.state.Path(""), disk.Authorship, chains[believed]) {
		believed--
	}
	j.chain, events = chains[believed], make([]event, believed)
	for i, line := range lines[:believed] {
		if err := json.Unmarshal(line, &events[i]); err != nil {
			return nil, nil, false, fmt.Errorf("%s:%d: %w; move the file away to go on from the boxes alone", j.state.Path(j.name), i+1, err)
		}
		j.size += int64(len(line))
	}
	return j, events, believed < len(lines), nil
}

// append records the new hash first and forgets the old one last, so that a kill
// at any moment leaves a believed journal.
func (j *journal) append(e event) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	if err := j.prepare(); err != nil {
		return err
	}
	dir, next := j.state.Path(""), text.Hash(j.chain+string(line))
	if err := j.trust.Record(dir, disk.Authorship, next); err != nil {
		return err
	}
	if err := j.state.Do(false, func(root *os.Root) error { return j.write(root, line) }); err != nil {
		return disk.Explain(j.state.Path(j.name), err)
	}
	previous := j.chain
	j.chain, j.size = next, j.size+int64(len(line))
	return j.trust.Revoke(dir, disk.Authorship, previous)
}

func (j *journal) write(root *os.Root, line []byte) error {
	file, err := root.OpenFile(j.name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Truncate(j.size); err != nil {
		return err
	}
	if _, err := file.WriteAt(line, j.size); err != nil {
		return err
	}
	return file.Sync()
}

// prepare hides the folder from git, and from other users, since it holds copies of any edited file.
func (j *journal) prepare() error {
	if !j.state.Exists(".gitignore") {
		if err := j.state.Write(".gitignore", []byte("*\n")); err != nil {
			return err
		}
	}
	return j.files().Do(true, func(root *os.Root) error { return disk.Explain(j.files().Path(""), root.Chmod(".", 0o700)) })
}

func (j *journal) files() disk.Folder { return j.state.Sub("execute") }

// save keeps a file's content under its hash.
func (j *journal) save(content string) error {
	hash := text.Hash(content)
	if _, err := j.load(hash); err == nil {
		return nil
	}
	return j.put("versions/"+hash, content)
}

func (j *journal) put(name, content string) error {
	if err := j.prepare(); err != nil {
		return err
	}
	return j.files().Write(name, []byte(content))
}

// load gives the content with that hash, and for no hash nothing.
func (j *journal) load(hash string) (string, error) {
	if hash == "" {
		return "", nil
	}
	data, err := j.files().Read("versions/" + hash)
	if err == nil && text.Hash(string(data)) != hash {
		err = fmt.Errorf("%s: this saved copy has been altered", j.files().Path("versions/"+hash))
	}
	return string(data), err
}
