//go:build !unix

package frame

// suspend does nothing where there is no job control.
func (*Host) suspend() {}
