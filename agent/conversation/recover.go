package conversation

import "fmt"

// Recover runs work, and turns a panic in it into an error. In a goroutine of its
// own a panic would leave the terminal raw.
func Recover(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in ultraplan itself (%v); your work is saved, so quit and run it again", cause)
		}
	}()
	return work()
}
