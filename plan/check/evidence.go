package check

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ultraplan/plan"
	"ultraplan/plan/sys/text"
)

// absence is what is known of a path that leads nowhere, from all the places that cite it.
type absence struct {
	// phantom is set if the plan takes it to exist. Only then is it an error.
	phantom bool
	// written is set once the plan has put something in it, so that it may exist from there on.
	written bool
	ignored bool
}

// weighAbsences looks for evidence on each missing path.
func (c *checker) weighAbsences(ctx context.Context) {
	for i, ref := range c.doc.References {
		to := c.targets[i]
		if to.status != Missing {
			continue
		}
		a := c.absent[to.path]
		assumed := ref.Assumed || len(ref.Lines) > 0 ||
			slices.ContainsFunc(ref.Symbols, func(s plan.Symbol) bool { return s.Defined })
		if !a.phantom && c.libraryOf(ref, to.path) == "" {
			a.phantom = c.own || (assumed && !a.written) || c.isNearMiss(ref, to.path)
		}
		a.written = a.written || (!assumed && (ref.Intent == plan.Write || ref.Intent == plan.Touch))
		c.absent[to.path] = a
	}
	var asked []string
	for _, p := range slices.Sorted(maps.Keys(c.absent)) {
		if filepath.IsLocal(p) {
			// A pattern such as "build/" fits only what is spelt as a folder.
			asked = append(asked, p, p+"/")
		}
	}
	for p := range c.repo.Ignored(ctx, asked) {
		p = strings.TrimSuffix(p, "/")
		if c.absent[p].phantom || !c.absent[p].written {
			c.absent[p] = absence{ignored: true}
		}
	}
}

// commonNames are given to files in many folders, so that one elsewhere is no sign of a mistake.
var commonNames = text.Set(`index main mod lib app util utils helpers types config constants route routes page layout schema schemas
	model models service client server style styles __init__ conftest setup test tests errors base api auth settings registry`)

// isNearMiss reports whether a missing path is a real one misspelt, or given the wrong folder or extension.
func (c *checker) isNearMiss(ref plan.Reference, p string) bool {
	if ref.Kind != plan.File || ref.Intent == plan.Example {
		return false
	}
	name := path.Base(p)
	return slices.ContainsFunc(c.near(p), func(other string) bool {
		like := tail(other, strings.Count(p, "/")+1)
		switch otherName := path.Base(other); {
		case otherName == name && text.Distance(p, like) > 1:
			return ref.Intent != plan.Write && plan.IsSource(p) && !commonNames[stemOf(name)] &&
				len(c.files[fold(name)]) == 1 &&
				len(endingIn(c.createdFolders, path.Dir(p), composed)) == 0 && c.hasFolder(strings.Split(p, "/")[0]) &&
				sharedFolders(path.Dir(p), other) >= strings.Count(p, "/")-1
		case path.Ext(other) != path.Ext(p):
			return ref.Intent != plan.Write && path.Dir(like) == path.Dir(p) && path.Dir(p) != "." &&
				(stemOf(otherName) == name || (stemOf(otherName) == stemOf(name) && plan.Language(other) == plan.Language(p)))
		default:
			return text.Distance(p, like) == 1 && len(stemOf(name)) > 3 && !differInDigits(p, like) && "."+name != otherName
		}
	})
}

// submoduleOf returns the submodule that a path lies in, if that is not checked out.
func (r *resolver) submoduleOf(p string) string {
	for _, dir := range r.submodules {
		if strings.HasPrefix(p+"/", dir+"/") && len(r.under(dir)) == 0 {
			return dir
		}
	}
	return ""
}
