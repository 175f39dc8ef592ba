package permit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSettings = 10 << 20

// InheritedDenies gives the deny rules in the Claude Code settings of the user
// and of the project, respelled to hold from any folder. With an error, it still
// gives those of the files that it could read.
func InheritedDenies(home, root string) ([]string, error) {
	user := filepath.Join(home, ".claude")
	if own, _ := os.UserHomeDir(); own == home {
		user = cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), user)
	}
	// One leading slash means the project in its settings, and the settings' own folder in the user's.
	sources := []struct{ file, slash string }{
		{filepath.Join(user, "settings.json"), user},
		{filepath.Join(root, ".claude", "settings.json"), root},
		{filepath.Join(root, ".claude", "settings.local.json"), root},
	}
	if home == "" {
		sources = sources[1:]
	}
	var rules []string
	var faults []error
	for _, source := range sources {
		denies, err := readDenies(source.file)
		if err != nil {
			faults = append(faults, fmt.Errorf("deny rules of %s: %w; mend the file or move it away", source.file, err))
		}
		at := Places{Root: tidy(source.slash), Dir: tidy(root), Home: tidy(home)}
		for _, written := range denies {
			if rule, ok := inForce(written, Deny); ok && !slices.Contains(rules, at.anchored(rule)) {
				rules = append(rules, at.anchored(rule))
			}
		}
	}
	return rules, errors.Join(faults...)
}

// ReadBans gives the paths that the inherited rules keep from being read, as absolute globs.
func ReadBans(home, root string) (globs []string) {
	denies, _ := InheritedDenies(home, root) // broken settings hide nothing
	for _, written := range denies {
		if rule, ok := inForce(written, Deny); ok && rule.Tool == read && rule.isPath() {
			globs = append(globs, path.Clean(rule.Spec))
		}
	}
	return globs
}

// anchored respells the path of a deny rule as an absolute one.
func (at Places) anchored(rule Rule) string {
	if !rule.isPath() {
		return rule.Raw
	}
	pattern := at.pattern(rule.Spec, Deny)
	// A floating pattern holds on the whole disk, unless a folder above the project fits it.
	if everywhere := (pathPattern{base: "/", glob: pattern.glob}); pattern.floating && !everywhere.folded().matches(fold(at.Dir)) {
		pattern = everywhere
	}
	return spell(rule.Tool, "/"+path.Join(escapeGlob.Replace(pattern.base), pattern.glob)).Raw
}

func readDenies(file string) ([]string, error) {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular() || info.Size() > maxSettings:
		return nil, fmt.Errorf("it is not a regular file of at most %d MB", maxSettings>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data); err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	var settings struct {
		Permissions struct {
			Deny []string `json:"deny"`
		} `json:"permissions"`
	}
	err = json.Unmarshal(data, &settings)
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(data[:broken.Offset], []byte("\n")), err)
	} else if err != nil {
		err = errors.New("permissions.deny is not a list of strings")
	}
	return settings.Permissions.Deny, err
}
