package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan"
)

// unsure is the warning on a missing path that the plan neither makes nor takes to exist.
type unsure struct {
	Finding
	path string
}

// newModule is how many such paths share a warning: those in one missing folder, or the bare names of one section.
const newModule = 4

const (
	noneOf   = "these do not exist: "
	markEach = "write (new) after each that the plan creates"
)

// reportUnsure gives each of those paths one warning. Several that stand on one line
// share theirs, and so do the files of what looks like a module yet to be made.
func (c *checker) reportUnsure() {
	type group struct {
		folder  string
		section int
	}
	groupOf := func(u unsure) group {
		if !strings.Contains(u.path, "/") {
			first, _ := c.sectionAround(u.PlanLine)
			return group{section: first}
		}
		return group{folder: c.missingFolder(u.path)}
	}
	members := map[group][]string{}
	for _, u := range c.unsure {
		g := groupOf(u)
		members[g] = append(members[g], strings.TrimPrefix(u.path, g.folder+"/"))
	}
	var single []unsure
	said := map[group]bool{}
	for _, u := range c.unsure {
		g := groupOf(u)
		switch names := members[g]; {
		case g == group{} || len(names) < newModule:
			single = append(single, u)
		case said[g]:
		case g.folder == "":
			c.warn(u.Rule, u.PlanLine, noneOf+strings.Join(names, ", "), markEach)
		default:
			c.warn(u.Rule, u.PlanLine, fmt.Sprintf("there is no folder %s, where the plan names %s", g.folder,
				strings.Join(names, ", ")), markEach)
		}
		said[g] = true
	}
	for len(single) > 0 {
		f, paths := single[0].Finding, []string{}
		for len(single) > 0 && single[0].PlanLine == f.PlanLine {
			paths, single = append(paths, single[0].path), single[1:]
		}
		if len(paths) > 1 {
			f.Message, f.Fix = noneOf+strings.Join(paths, ", "), nil
			f.Suggestion = markEach
		}
		c.add(f)
	}
}

// noteUnsure keeps a path's first warning. A bare name and a path that ends in it are one file, which goes by the longer.
func (c *checker) noteUnsure(f Finding, p string) {
	name := path.Base(p)
	same := slices.IndexFunc(c.unsureNames[name], func(other string) bool { return plan.SameFile(other, p) })
	switch {
	case same >= 0 && len(c.unsureNames[name][same]) >= len(p):
		return
	case c.doc.Waivers[f.PlanLine]:
		c.add(f)
		return
	case same >= 0:
		shorter := c.unsureNames[name][same]
		c.unsure = slices.DeleteFunc(c.unsure, func(u unsure) bool { return u.path == shorter })
		c.unsureNames[name] = slices.Delete(c.unsureNames[name], same, same+1)
	}
	c.unsure = append(c.unsure, unsure{f, p})
	c.unsureNames[name] = append(c.unsureNames[name], p)
}

// missingFolder is the outermost folder of a path that does not exist, or "".
func (c *checker) missingFolder(p string) (top string) {
	for dir := path.Dir(p); dir != path.Dir(dir) && !c.hasFolder(dir); dir = path.Dir(dir) {
		top = dir
	}
	return top
}
