//go:build !linux

package agenttest

// Other systems have no network namespaces. There the refusing proxy stands alone.

func rerunOffline() (code int, ran bool) { return 0, false }

func raiseLoopback() bool { return true }
