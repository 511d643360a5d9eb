//go:build !linux

package attempt

import "os"

// newBallast takes none, as no sandbox writes to the home's disk here.
func newBallast(string, int64) *os.File { return nil }
