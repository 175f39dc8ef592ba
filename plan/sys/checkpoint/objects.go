package checkpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/text"
)

// This file puts contents into the private repository, and reads them back.

// ErrLost says that a content is not in the store any more.
var ErrLost = errors.New("a saved copy of the files is gone or damaged")

// conversation is a git command that is fed and read while it runs.
type conversation struct {
	cmd    *exec.Cmd
	pipe   io.Closer
	in     *bufio.Writer
	out    *bufio.Reader
	stderr bytes.Buffer
}

func converse(cmd *exec.Cmd) (*conversation, error) {
	c := &conversation{cmd: cmd}
	cmd.Stderr = &c.stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	c.pipe, c.in, c.out = in, bufio.NewWriterSize(in, 64<<10), bufio.NewReaderSize(out, 64<<10)
	if err := cmp.Or(errIn, errOut, cmd.Start()); err != nil {
		return nil, fmt.Errorf("git cannot be started: %w; install git 2.31 or later", err)
	}
	return c, nil
}

// answer sends what has been written, and reads one line.
func (c *conversation) answer() (string, error) {
	if err := c.in.Flush(); err != nil {
		return "", err
	}
	line, err := c.out.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

// end waits for git to finish. Its complaint is the better reason for any earlier failure.
func (c *conversation) end(failure error) error {
	failure = cmp.Or(failure, c.in.Flush())
	c.pipe.Close()
	_, _ = io.Copy(io.Discard, c.out) // git cannot end while it has more to say
	if err := c.cmd.Wait(); err != nil {
		return fmt.Errorf("git: %s", cmp.Or(text.Line(c.stderr.String()), err.Error()))
	}
	return failure
}

// writer adds contents to the store, for good once it is closed. It starts git only when it has one.
type writer struct {
	store *Store
	ctx   context.Context
	git   *conversation
	added map[ID]Content // with the data of the small ones
}

func (s *Store) newWriter(ctx context.Context) *writer {
	return &writer{store: s, ctx: ctx, added: map[ID]Content{}}
}

// add stores exactly size bytes. Zeros stand for any that the source lacks.
func (w *writer) add(size int64, source io.Reader) (id ID, err error) {
	if w.git == nil {
		w.git, err = converse(w.store.git.Command(w.ctx, "fast-import", "--quiet", "--depth=0"))
		if err != nil {
			return id, err
		}
	}
	sum := newHash(size)
	to := io.MultiWriter(sum, w.git.in)
	var small *bytes.Buffer
	if size <= 256<<10 && len(w.added) < 50 { // what a call has just changed is soon compared
		small = bytes.NewBuffer([]byte{})
		to = io.MultiWriter(to, small)
	}
	fmt.Fprintf(w.git.in, "blob\ndata %d\n", size)
	copied, _ := io.CopyN(to, source, size) // a failure to write shows below
	for ; copied < size && err == nil; copied += 4096 {
		_, err = to.Write(make([]byte, min(4096, size-copied)))
	}
	if err != nil {
		return id, cmp.Or(w.close(), err)
	}
	added := Content{Size: size}
	if small != nil {
		added.Data = small.Bytes()
	}
	id = ID(sum.Sum(nil))
	w.added[id] = added
	return id, nil
}

func (w *writer) close() error {
	git := w.git
	if git == nil {
		return nil
	}
	w.git = nil
	if err := git.end(nil); err != nil {
		return err
	}
	for id, content := range w.added {
		w.store.sizes.put(id, content.Size, 0)
		if content.Data != nil {
			w.store.contents.put(id, content.Data, len(content.Data))
		}
	}
	return nil
}

// Put stores contents, under the IDs that Identify gives them.
func (s *Store) Put(ctx context.Context, contents ...[]byte) error {
	if len(contents) == 0 {
		return nil
	}
	s.looking.Lock()
	err := s.prepare(ctx)
	s.looking.Unlock()
	w := s.newWriter(ctx)
	for _, data := range contents {
		if _, held := s.sizes.get(Identify(data)); err == nil && !held {
			_, err = w.add(int64(len(data)), bytes.NewReader(data))
		}
	}
	return cmp.Or(err, w.close())
}

// stream calls use with the index, size and bytes of each content that a repository has.
func stream(ctx context.Context, git repo.Inert, ids []ID, use func(at int, size int64, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	c, err := converse(git.Command(ctx, "cat-file", "--batch"))
	if err != nil {
		return err
	}
	read := func(at int) error {
		fmt.Fprintln(c.in, ids[at])
		header, err := c.answer()
		var id, kind string
		var size int64
		if n, _ := fmt.Sscan(header, &id, &kind, &size); n < 3 {
			return err // it is missing
		}
		content := &io.LimitedReader{R: c.out, N: size}
		if err := use(at, size, content); err != nil {
			return err
		}
		_, err = io.CopyN(io.Discard, c.out, content.N+1)
		return err
	}
	for at := 0; at < len(ids) && err == nil; at++ {
		err = read(at)
	}
	return c.end(err)
}

// gather copies those of some contents that are only borrowed, and gives the sizes of all that the store then has.
func (s *Store) gather(ctx context.Context, ids []ID) (map[ID]int64, error) {
	sizes := map[ID]int64{}
	var asked strings.Builder
	for _, id := range ids {
		if size, held := s.sizes.get(id); held {
			sizes[id] = size
		} else {
			fmt.Fprintln(&asked, id)
		}
	}
	if asked.Len() == 0 {
		return sizes, nil
	}
	out, err := s.git.Run(ctx, asked.String(), "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLost, err)
	}
	var missing []ID
	for line := range strings.Lines(out) {
		var id string
		var size int64
		if n, _ := fmt.Sscan(line, &id, &size); n == 2 {
			sizes[ParseID(id)] = size
			s.sizes.put(ParseID(id), size, 0)
		} else {
			missing = append(missing, ParseID(id))
		}
	}
	if !s.repo.IsGit() {
		return sizes, nil
	}
	w := s.newWriter(ctx)
	var failure error
	// What the user's repository cannot give stays missing, and is reported where it is needed.
	_ = stream(ctx, s.repo.Inert(), missing, func(_ int, size int64, content io.Reader) error {
		var id ID
		id, failure = w.add(size, content)
		sizes[id] = size
		return failure
	})
	return sizes, cmp.Or(failure, w.close())
}

// Content is a version's bytes. Data is nil for one that is unheld, lost or over MaxSize.
type Content struct {
	Data []byte
	Size int64
}

// IsText reports whether it is at hand, and is text as git decides that.
func (c Content) IsText() bool {
	return c.Data != nil && bytes.IndexByte(c.Data[:min(len(c.Data), 8000)], 0) < 0
}

// Contents reads some versions at once. The zero ID is an empty content.
func (s *Store) Contents(ctx context.Context, versions ...Version) (map[ID]Content, error) {
	sizes, err := s.gather(ctx, contentIDs(versions))
	if err != nil {
		return nil, err
	}
	contents := map[ID]Content{{}: {Data: []byte{}}}
	var small []ID
	for id, size := range sizes {
		data, known := s.contents.get(id)
		contents[id] = Content{Data: data, Size: size}
		if size <= MaxSize && !known {
			small = append(small, id)
		}
	}
	err = stream(ctx, s.git, small, func(at int, size int64, content io.Reader) error {
		data, err := io.ReadAll(content)
		contents[small[at]] = Content{Data: data, Size: size}
		if err == nil {
			s.contents.put(small[at], data, len(data))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLost, err)
	}
	return contents, nil
}

func contentIDs(versions []Version) (ids []ID) {
	for _, version := range versions {
		if version.HasContent() {
			ids = append(ids, version.ID)
		}
	}
	return ids
}

// Read gives the bytes of one version, or nil if there is no such file or it is not at hand.
func (s *Store) Read(ctx context.Context, version Version) ([]byte, error) {
	if !version.HasContent() {
		return nil, nil
	}
	contents, err := s.Contents(ctx, version)
	return contents[version.ID].Data, err
}
