package earlier

import (
	"context"
	"fmt"
	"iter"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ultraplan/plan/blocks"
	"ultraplan/plan/sys/disk"
	"ultraplan/plan/sys/repo"
	"ultraplan/plan/track"
)

// What each sign is worth, that a plan is about this repository. They add up, to 1 at most.
const (
	minTie = 0.25

	byDirectory = 1.0 // its front matter names this folder
	byProject   = 0.7 // its front matter names this project
	byRoot      = 0.7 // it holds a path below the root
	byName      = 0.25
	byFile      = 0.3 // for each cited file that is here, up to maxByFiles
	maxByFiles  = 0.9
	// againstIt counts when its front matter names another folder. That may be
	// another clone, so enough other signs outweigh it.
	againstIt = -0.6
)

// commonNames are those of files and folders that say nothing of their project.
var commonNames = strings.Fields(`agents api app backend cargo changelog claude client code config docker-compose docs
	frontend go index init lib main mod notes package package-lock plan project pyproject readme repo requirements server
	settings setup skill src task_plan test tests tsconfig types utils web work __init__`)

// project is what a plan's text is held against.
type project struct {
	root, home string
	names      []string            // in lower case
	byBase     map[string][]string // the files, by base name
}

func newProject(ctx context.Context, r *repo.Repo, home string) (project, error) {
	files, err := r.Files(ctx)
	p := project{root: filepath.ToSlash(r.Root), home: filepath.ToSlash(home), byBase: map[string][]string{}}
	for _, file := range files {
		p.byBase[path.Base(file)] = append(p.byBase[path.Base(file)], file)
	}
	for _, name := range []string{r.Name(), r.History().OriginName(ctx)} {
		if name != "" {
			p.names = append(p.names, strings.ToLower(name))
		}
	}
	return p, err
}

// tie weighs the signs that a plan is about this project, and names the strongest.
func (p project) tie(markdown string) (sum float64, why string) {
	sign := func(worth float64, reason string) {
		sum += worth
		if why == "" && worth > 0 {
			why = reason
		}
	}
	if _, body := blocks.Front(markdown); body > 0 {
		switch front := track.Parse(markdown[:body]).Front; {
		case p.holds(front.Directory):
			sign(byDirectory, "written for this folder")
		case slices.Contains(p.names, strings.ToLower(front.Project)):
			sign(byProject, "written for this project")
		case front.Directory != "" && front.Directory != ".", front.Project != "":
			sign(againstIt, "")
		}
	}
	if strings.Contains(markdown, p.root+"/") {
		sign(byRoot, "has paths in this folder")
	}
	cited, found, worth := p.citations(markdown)
	if found > 0 {
		// Projects of a kind share some paths, so what is not here counts against the rest.
		sign(min(worth, maxByFiles)*math.Sqrt(float64(found)/float64(cited)), fmt.Sprintf("cited files found here: %d of %d", found, cited))
	}
	if (found > 0 || cited < 3) && p.namedIn(markdown) {
		sign(byName, "names this repository")
	}
	return min(sum, 1), why
}

// holds reports whether a folder, as front matter gives it, is the root or lies in it.
func (p project) holds(dir string) bool {
	dir = disk.FromHome(dir, p.home)
	if !filepath.IsAbs(dir) {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return strings.HasPrefix(filepath.ToSlash(dir)+"/", p.root+"/")
}

func (p project) namedIn(markdown string) bool {
	lower := strings.ToLower(markdown)
	return slices.ContainsFunc(p.names, func(name string) bool {
		if len(name) < 3 || slices.Contains(commonNames, name) || !strings.Contains(lower, name) {
			return false
		}
		for token := range tokens(lower) {
			if slices.Contains(strings.Split(token, "/"), name) {
				return true
			}
		}
		return strings.Contains(name, " ")
	})
}

// citations counts the different files that a plan cites, and those of them that
// are here. It only has to be right on the whole, over thousands of plans, so it
// takes what looks like a path and does not parse the markdown.
func (p project) citations(markdown string) (cited, found int, worth float64) {
	seen := map[string]bool{}
	for token := range tokens(markdown) {
		extension := path.Ext(token)
		namesFile := len(extension) >= 2 && len(extension) <= 7 && unicode.IsLetter(rune(extension[1]))
		if !namesFile || strings.HasPrefix(token, "//") || seen[token] {
			continue
		}
		seen[token] = true
		token = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(token, `\`, "/"), p.root+"/"), "./")
		base := path.Base(token)
		here := slices.ContainsFunc(p.byBase[base], func(file string) bool { return strings.HasSuffix("/"+file, "/"+token) })
		switch {
		case !here && base == token: // as likely a method or a host as a file
			continue
		case !here:
		case base[0] == '.', slices.Contains(commonNames, strings.ToLower(strings.TrimSuffix(base, extension))) && strings.Count(token, "/") < 2:
			continue
		case base == token:
			found, worth = found+1, worth+byFile/3
		default:
			found, worth = found+1, worth+byFile
		}
		cited++
	}
	return cited, found, worth
}

// tokens are the runs of characters that a path is made of.
func tokens(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		apart := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`./\_-`, r)
		}
		for token := range strings.FieldsFuncSeq(s, apart) {
			if !yield(strings.TrimRight(token, ".")) {
				return
			}
		}
	}
}

// claudePlans lists the plans in ~/.claude/plans/ that are about this repository.
// That one folder holds the plans of all the user's projects, under random names.
// What cannot be read there cannot be tied to this one, and is passed over.
func claudePlans(ctx context.Context, r *repo.Repo, home string) ([]Plan, error) {
	if home == "" {
		return nil, nil
	}
	folder := disk.At(filepath.Join(home, ".claude", "plans"))
	entries, _ := folder.List()
	if len(entries) == 0 {
		return nil, nil
	}
	here, err := newProject(ctx, r, home)
	if err != nil {
		return nil, err
	}
	var plans []Plan
	for _, entry := range entries {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !strings.EqualFold(filepath.Ext(entry.Name()), ".md") {
			continue
		}
		p := read(Claude, folder, entry.Name())
		p.tie, p.Why = here.tie(p.Markdown)
		if p.tie >= minTie {
			p.readProgress()
			plans = append(plans, p)
		}
	}
	return plans, nil
}
