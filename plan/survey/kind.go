package survey

import (
	"ultraplan/plan/code"
)

// share is the part of its score that a file keeps, unless the task asks for its
// kind. Prose repeats a task's words more than the code that has to change does.
var share = [...]float64{code.Program: 1, code.Test: 0.55, code.Document: 0.55, code.Settings: 0.55, code.Example: 0.55, code.Changelog: 0.3}

// kindWords are the words by which a task asks for a kind of file.
var kindWords = map[string]code.Kind{
	"test": code.Test, "tests": code.Test, "spec": code.Test, "flaky": code.Test, "coverage": code.Test, "benchmark": code.Test,
	"doc": code.Document, "docs": code.Document, "document": code.Document, "documentation": code.Document, "readme": code.Document, "manual": code.Document,
	"ci": code.Settings, "workflow": code.Settings, "dependency": code.Settings, "dependencies": code.Settings, "bump": code.Settings,
	"docker": code.Settings, "dockerfile": code.Settings, "makefile": code.Settings, "yaml": code.Settings, "translation": code.Settings,
	"example": code.Example, "examples": code.Example, "changelog": code.Changelog,
}
