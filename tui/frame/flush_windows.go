package frame

import "golang.org/x/sys/windows"

func flushInput(console int) error { return windows.FlushConsoleInputBuffer(windows.Handle(console)) }
