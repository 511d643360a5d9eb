package attempt

import (
	"os"

	"golang.org/x/sys/unix"
)

// newBallast takes space that no file name shows, and that is free again once it is closed or the process dies. It returns nil if it cannot.
func newBallast(dir string, size int64) *os.File {
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	if unix.Fallocate(int(file.Fd()), 0, 0, size) != nil {
		_ = file.Close()
		return nil
	}
	return file
}
