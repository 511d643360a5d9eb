package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"agentos/internal/attempt"
	"agentos/internal/domain"
	"agentos/internal/durable"
	"agentos/internal/home"
)

// writeDownload makes the file that -o names of what fetch puts in a draft, whole or not at all. what it is goes in its errors.
func writeDownload(file, what string, force bool, fetch func(draft *os.File) error) error {
	taken := domain.Problemf(domain.CodeConflict, "%s exists already", file).Then("Name another file with -o, or replace a plain file with --force.")
	if info, err := os.Lstat(file); err == nil && (!force || !info.Mode().IsRegular()) {
		return taken
	}
	err := durable.Write(file, force, fetch)
	if errors.Is(err, fs.ErrExist) {
		return taken
	}
	if failed, local := errors.AsType[*fs.PathError](err); local {
		return domain.Problemf(domain.CodeInvalid, "cannot write %s: %v", file, failed.Err).Then("Name another file with -o.")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return domain.Problemf(domain.CodeUnreachable, "the server broke the %s off, and nothing was written", what).Then("Its log has the cause: server.log in AGENTOS_HOME.")
	}
	return err
}

// sparing returns a writer to a file, which leaves a server its reserve if its home is on the same disk.
func sparing(dir home.Home, file *os.File) io.Writer {
	ours, err := file.Stat()
	servers, otherErr := os.Stat(string(dir))
	if err != nil || otherErr != nil || ours.Sys().(*syscall.Stat_t).Dev != servers.Sys().(*syscall.Stat_t).Dev {
		return file
	}
	return reserving{file, &attempt.Disk{Dir: string(dir)}}
}

type reserving struct {
	to   io.Writer
	disk *attempt.Disk
}

func (r reserving) Write(p []byte) (int, error) {
	if r.disk.Low() {
		return 0, domain.Problemf(domain.CodeTooLarge, "the file would fill the server's own disk, and was not written").Then("Name a place on another disk with -o.")
	}
	return r.to.Write(p)
}
