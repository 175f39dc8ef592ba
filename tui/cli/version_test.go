package cli

import (
	"runtime/debug"
	"testing"
)

func TestRecordedStamp(t *testing.T) {
	checkout := func(version, modified string) *debug.BuildInfo {
		return &debug.BuildInfo{Main: debug.Module{Version: version}, Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: modified},
		}}
	}
	for want, info := range map[string]*debug.BuildInfo{
		"dev, commit unknown":                      nil,
		"dev, commit 0123456789ab":                 checkout("v0.0.0-20260101000000-0123456789ab", "false"),
		"v1.2.0, commit 0123456789ab with changes": checkout("v1.2.0+dirty", "true"),
	} {
		if got := recordedStamp(info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
