package work

import (
	"testing"

	"ultraplan/plan/sys/checkpoint"
)

func TestACommandNamesOnlyWhatItMayWrite(t *testing.T) {
	edited := []checkpoint.Change{{Path: "src/app.py", Old: checkpoint.Version{ID: checkpoint.Identify([]byte("old")), Mode: 0o644}}}
	for command, names := range map[string]bool{
		"cd src && find . -name '*.py' | xargs wc -l":                false,
		"find src/app.py -exec grep -n add {} +":                     false,
		`for f in src/*.py; do echo "== $f"; head -3 "$f"; done`:     false,
		"cp src/app.py /tmp/app.bak; awk 'NR<5' src/app.py":          false,
		"cd web && sed -i s/a/b/ src/app.py src/*.py":                false,
		"cd web && tool; cd ..; sed -i s/a/b/ src/app.py":            true,
		"(cd web && tool); sed -i s/a/b/ src/app.py":                 true,
		"tool # src/app.py is not touched":                           false,
		"tool --ignore=src/app.py --exclude 'src/*.py' < src/app.py": false,
		"pytest src/app.py; python3 -B src/app.py":                   false,
		"cat >> a.txt <<'X'\nsee src/app.py\nX\necho see src/app.py": false,
		`for f in src/*.py; do sed -i s/a/b/ "$f"; done`:             true,
		"cp /tmp/app.py src/":                                        true,
		"cd src && ruff check --fix app.py":                          true,
		"python3 fix.py src/app.py":                                  true,
		"python3 <<X\nopen('src/app.py', 'w')\nX":                    true,
		"F=src/app.py; grep -v x old > $F":                           true,
		"echo x >> src/app.py":                                       true,
	} {
		if got := namedBy([]string{command}, "/shop").among(edited)["src/app.py"]; got != names {
			t.Errorf("%q names it: %v", command, got)
		}
	}
}
