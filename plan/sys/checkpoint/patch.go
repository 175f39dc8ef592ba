package checkpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"ultraplan/plan/diff"
)

// Context is how many unchanged lines stand on each side of a change.
const Context = 3

// WritePatch writes files as a patch that git apply takes, binary ones too. Paths
// start at the top of the repository. Of a mode it holds only what git does.
func (s *Store) WritePatch(ctx context.Context, to io.Writer, files []File) error {
	out := bufio.NewWriter(to)
	for _, f := range files {
		parts := []File{f}
		if f.Old.Exists() && f.New.Exists() && f.Old.IsLink() != f.New.IsLink() {
			before, errBefore := s.Content(ctx, f.Old.ID)
			after, errAfter := s.Content(ctx, f.New.ID)
			if err := cmp.Or(errBefore, errAfter); err != nil {
				return err
			}
			parts = []File{
				{Change{Path: f.OldPath, OldPath: f.OldPath, Old: f.Old}, CompareContents(before, nil)},
				{Change{Path: f.Path, OldPath: f.Path, New: f.New}, CompareContents(nil, after)},
			}
		}
		for _, part := range parts {
			if err := s.writeFile(ctx, out, part); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func (s *Store) writeFile(ctx context.Context, out *bufio.Writer, f File) error {
	oldPath, path := s.repo.Prefix()+f.OldPath, s.repo.Prefix()+f.Path
	sameMode := f.Old.GitMode() == f.New.GitMode()
	if f.Action() == Modify && f.Old.ID == f.New.ID && sameMode {
		return nil
	}
	from, to := quote("a/"+oldPath), quote("b/"+path)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	mode := ""
	switch {
	case f.Action() == Create:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", f.New.GitMode())
	case f.Action() == Delete:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", f.Old.GitMode())
	case !sameMode:
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", f.Old.GitMode(), f.New.GitMode())
	default:
		mode = " " + f.New.GitMode()
	}
	if f.Action() == Rename {
		fmt.Fprintf(out, "rename from %s\nrename to %s\n", quote(oldPath), quote(path))
	}
	if f.Old.ID == f.New.ID {
		return nil
	}
	fmt.Fprintf(out, "index %s..%s%s\n", f.Old.ID, f.New.ID, mode)
	if f.Binary {
		fmt.Fprintln(out, "GIT binary patch")
		for _, id := range []ID{f.New.ID, f.Old.ID} {
			data, err := s.Content(ctx, id)
			if err != nil {
				return err
			}
			writeLiteral(out, data)
		}
	} else if len(f.Hunks) > 0 {
		fmt.Fprintf(out, "--- %s\n+++ %s\n%s", ended(from), ended(to), f.Unified())
	}
	return nil
}

// ended puts a tab after a name with a space in it, which tells patch where it ends.
func ended(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// quote spells a path as git does: in quotes, if any byte needs an escape.
func quote(path string) string {
	var escaped strings.Builder
	for _, c := range []byte(path) {
		switch {
		case c == '"' || c == '\\':
			escaped.Write([]byte{'\\', c})
		case c < ' ' || c > '~':
			fmt.Fprintf(&escaped, `\%03o`, c)
		default:
			escaped.WriteByte(c)
		}
	}
	if escaped.Len() == len(path) {
		return path
	}
	return `"` + escaped.String() + `"`
}

// Unified gives the hunks in the unified format, without the names of the files.
func (l *Lines) Unified() string {
	var out strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines {
			out.WriteString(sign + line)
			if !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for _, group := range diff.Groups(l.Hunks, Context) {
		first, last := group[0], group[len(group)-1]
		lead, trail := min(Context, first.Old.Start), min(Context, len(l.Before)-last.Old.End)
		at := first.Old.Start - lead
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(at, last.Old.End+trail), lineRange(first.New.Start-lead, last.New.End+trail))
		for _, hunk := range group {
			write(" ", l.Before[at:hunk.Old.Start])
			write("-", l.Before[hunk.Old.Start:hunk.Old.End])
			write("+", l.After[hunk.New.Start:hunk.New.End])
			at = hunk.Old.End
		}
		write(" ", l.Before[at:at+trail])
	}
	return out.String()
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// writeLiteral writes a content in git's form: compressed, then in base 85, each
// line after a letter that gives its length.
func writeLiteral(out *bufio.Writer, data []byte) {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	const digits = "0123456789" + letters + "!#$%&()*+-;<=>?@^_`{|}~"
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write(data) // a buffer takes everything
	packer.Close()
	fmt.Fprintf(out, "literal %d\n", len(data))
	for line := range slices.Chunk(packed.Bytes(), len(letters)) {
		spelled := []byte{letters[len(line)-1]}
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			value := binary.BigEndian.Uint32(padded[:])
			for power := uint32(85 * 85 * 85 * 85); power > 0; power /= 85 {
				spelled = append(spelled, digits[value/power%85])
			}
		}
		fmt.Fprintf(out, "%s\n", spelled)
	}
	fmt.Fprintln(out)
}
