package attach

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/sys/secret"
	"ultraplan/plan/sys/text"
)

const (
	// MaxFile bounds a file that is attached.
	MaxFile = 20 << 20
	// MaxCount bounds the attachments of one text.
	MaxCount = 20
	// maxSearched and maxMentions bound the search of a long text.
	maxSearched = 64 << 10
	maxMentions = 200
)

// Source is where the names in a text are looked up.
type Source struct {
	Repo *repo.Repo
	Home string
	// Unreadable are the absolute globs of the files that the user's rules keep from agents.
	Unreadable []string
	// Mask, unless nil, takes the secrets out of a text before it is copied.
	Mask func(string) string
}

// Origin says who wrote a text.
type Origin int

const (
	// Typed text is the user's own.
	Typed Origin = iota
	// Quoted text is a long paste or a file, which anyone may have written. Of the
	// files outside the repository it attaches only images.
	Quoted
)

// Found is what a text attaches.
type Found struct {
	Attachments []state.Attachment
	// Refused has a sentence for each file that is named and not attached.
	Refused []string
}

// Add joins what another part of the text attaches.
func (f *Found) Add(more Found) {
	for _, a := range more.Attachments {
		switch {
		case slices.Contains(f.Attachments, a):
		case len(f.Attachments) >= MaxCount:
			f.refuse(fmt.Sprintf("only the first %d files of a text are attached", MaxCount))
		default:
			f.Attachments = append(f.Attachments, a)
		}
	}
	for _, sentence := range more.Refused {
		f.refuse(sentence)
	}
}

func (f *Found) refuse(sentence string) {
	if !slices.Contains(f.Refused, sentence) {
		f.Refused = append(f.Refused, sentence)
	}
}

// errOnlyWords means that a stretch of text is not taken for an attachment.
var errOnlyWords = errors.New("it is not meant as an attachment")

// Find looks up the names in a text. One that leads nowhere is only text, as @Override is. It writes nothing.
func (s Source) Find(words string, origin Origin) (found Found) {
	for _, readings := range mentions(words[:min(len(words), maxSearched)], maxMentions) {
		found.Add(s.findOne(readings, origin))
	}
	return found
}

func (s Source) findOne(readings []mention, origin Origin) Found {
	for _, m := range readings {
		switch a, err := s.lookUp(m, origin); {
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, errOnlyWords):
			return Found{}
		case err != nil:
			return Found{Refused: []string{fmt.Sprintf("%s is not attached: %v", m.name, err)}}
		default:
			return Found{Attachments: []state.Attachment{a}}
		}
	}
	if last := readings[len(readings)-1]; origin == Typed && homeImage().MatchString(last.target) {
		return Found{Refused: []string{last.name + " is not attached: this machine has no such file; over SSH, copy it here first"}}
	}
	return Found{}
}

// homeImage matches the path of an image where people keep screenshots.
var homeImage = text.NewPattern(`^(?:~|/Users|/home|/tmp|/var/folders|/private)/.*\.(?i:png|jpe?g|gif|webp)$`)

// Given is the attachment of a path that came by a flag. A relative one starts at the working folder.
func (s Source) Given(path string) (state.Attachment, error) {
	absolute, err := filepath.Abs(disk.FromHome(path, s.Home))
	if err != nil {
		return state.Attachment{}, err
	}
	a, err := s.lookUp(mention{name: path, target: absolute, explicit: true}, Typed)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file; check the path")
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", path, err)
	}
	a.Given = true
	return a, nil
}

// partPattern parts a path from the symbol or the lines after it.
var partPattern = text.NewPattern(`^(.+?)(?:(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?|#([\pL_$][\pL\pN_$]*))$`)

func (s Source) lookUp(m mention, origin Origin) (a state.Attachment, err error) {
	a.Name = m.name
	named, resolved, info, err := s.locate(m.target)
	if part := partPattern().FindStringSubmatch(m.target); err != nil && part != nil && m.explicit {
		named, resolved, info, err = s.locate(part[1])
		a.First, _ = strconv.Atoi(part[2]) // an absent number is 0
		a.Last, _ = strconv.Atoi(part[3])
		a.Last, a.Symbol = max(a.First, a.Last), part[4]
	}
	if err != nil {
		return a, fs.ErrNotExist
	}
	relative, inside := disk.Within(s.Repo.Root, resolved)
	a.Path = resolved
	if inside {
		a.Path = relative
	}
	switch {
	case !m.explicit && !info.Mode().IsRegular():
		return a, errOnlyWords
	case s.private(named) || s.private(resolved):
		return a, errors.New("it may hold secrets, or a rule of yours denies it")
	case info.IsDir() && inside:
		return a, nil
	case info.IsDir():
		return a, errors.New("it is a folder outside the repository; give it with --add-dir, or allow it when an agent asks")
	case !info.Mode().IsRegular():
		return a, errors.New("it is not a regular file")
	}
	kind, err := inspect(resolved)
	a.MediaType = kind.mediaType
	droppedDocument := kind.document && !inside && origin == Typed
	switch {
	case !m.explicit && kind.mediaType == "" && !droppedDocument:
		return a, errOnlyWords
	case err != nil:
		return a, err
	case info.Size() > MaxFile:
		return a, fmt.Errorf("it is over %d MB; attach a part of it", MaxFile>>20)
	case kind.mediaType != "":
		return a, nil
	case !inside && origin == Quoted:
		return a, errors.New("only text that you typed attaches a file outside the repository")
	case !m.explicit && strings.Contains(filepath.ToSlash(resolved), "/."):
		return a, errors.New("it is a hidden file; write @ before it to attach it")
	}
	return a, checkPart(a, resolved)
}

// locate finds a path from the root, or else from the folder where the user started.
func (s Source) locate(target string) (named, resolved string, info fs.FileInfo, err error) {
	target = filepath.FromSlash(disk.FromHome(target, s.Home))
	paths := []string{filepath.Join(s.Repo.Root, target), filepath.Join(s.Repo.Root, s.Repo.Here, target)}
	if filepath.IsAbs(target) {
		paths = []string{filepath.Clean(target)}
	} else if !filepath.IsLocal(target) {
		slices.Reverse(paths)
	}
	for _, named = range paths {
		resolved, err = filepath.EvalSymlinks(named)
		if err == nil {
			info, err = os.Stat(resolved)
			break
		}
	}
	return named, resolved, info, err
}

// private reports whether an absolute path is not for agents.
func (s Source) private(path string) bool {
	relative, inside := disk.Within(s.Repo.Root, path)
	switch {
	case inside && slices.ContainsFunc(strings.Split(relative, "/"), secret.IsFile):
		return true
	case !inside && (secret.IsFile(path) || secret.IsPlace(s.Home, path)):
		return true
	}
	return repo.Covered(path, s.Unreadable)
}

// checkPart makes sure that a file has the symbol or the lines that are named.
func checkPart(a state.Attachment, resolved string) error {
	if a.Symbol == "" && a.First == 0 {
		return nil
	}
	data, err := os.ReadFile(resolved)
	if err != nil {
		return err
	}
	content, _ := text.Readable(data)
	source := code.NewSource(a.Path, content)
	switch lines := len(source.Lines); {
	case a.Symbol != "" && len(source.Definitions(a.Symbol)) == 0:
		return fmt.Errorf("the file does not define %s", a.Symbol)
	case a.First > lines:
		return fmt.Errorf("the file has %s", text.Count(lines, "line"))
	}
	return nil
}

// maxSide is the widest and the highest image that the models' services take.
const maxSide = 8000

// kind is what a file is, by its content and whatever its name.
type kind struct {
	mediaType string // of an image that models take
	document  bool   // text or a PDF
}

// inspect reads the start of a file. An image that a model would refuse is an error,
// since it would fail every later request of its conversation too.
func inspect(path string) (kind, error) {
	file, err := os.Open(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return kind{}, fmt.Errorf("%w; check its permissions", failed.Err)
	}
	defer file.Close()
	content := bufio.NewReader(io.LimitReader(file, MaxFile))
	start, _ := content.Peek(512) // a shorter file gives all that it has
	switch sniffed := http.DetectContentType(start); sniffed {
	case "image/webp":
		return kind{mediaType: sniffed}, nil
	case "image/png", "image/jpeg", "image/gif":
		size, _, err := image.DecodeConfig(content)
		if err != nil {
			err = errors.New("the image is damaged; save it again")
		} else if max(size.Width, size.Height) > maxSide {
			err = fmt.Errorf("it has %dx%d pixels, and models take %d a side; scale it down", size.Width, size.Height, maxSide)
		}
		return kind{mediaType: sniffed}, err
	default:
		if otherImage(start) {
			return kind{document: true}, errors.New("models take PNG, JPEG, GIF and WebP images; convert it to one of those")
		}
		return kind{document: strings.HasPrefix(sniffed, "text/") || sniffed == "application/pdf"}, nil
	}
}

// otherImage knows TIFF, HEIC and AVIF, which phones and scanners save.
func otherImage(start []byte) bool {
	head := string(start[:min(len(start), 12)])
	return text.HasAnyPrefix(head, "II*\x00", "MM\x00*") || strings.HasSuffix(head, "ftypheic") || strings.HasSuffix(head, "ftypavif")
}
