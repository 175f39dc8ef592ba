package permit

import (
	"slices"
	"strings"
)

// InheritedReadDenies are those of InheritedDenies that keep files from being
// read, which hold in planning too. Settings that cannot be read add none.
func InheritedReadDenies(home, root string) []string {
	rules, _ := InheritedDenies(home, root)
	return slices.DeleteFunc(rules, func(rule string) bool { return !strings.HasPrefix(rule, "Read(") })
}
