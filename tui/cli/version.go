package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// packaged is the version and commit of a packaged build, which the linker sets.
var packaged string

func version() string {
	stamp := packaged
	if stamp == "" {
		info, _ := debug.ReadBuildInfo()
		stamp = recordedStamp(info)
	}
	return fmt.Sprintf("%s, %s, %s/%s", stamp, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// recordedStamp is what the go command noted of the checkout. It notes nothing
// for "go run", with -buildvcs=false, or outside git.
func recordedStamp(info *debug.BuildInfo) string {
	if info == nil {
		info = &debug.BuildInfo{}
	}
	release := "dev"
	commit := "unknown"
	modified := ""
	if v := info.Main.Version; strings.HasPrefix(v, "v") && !strings.HasPrefix(v, "v0.0.0-") {
		release = strings.TrimSuffix(v, "+dirty")
	}
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = fmt.Sprintf("%.12s", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			modified = " with changes"
		}
	}
	return release + ", commit " + commit + modified
}
