package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"agentos/internal/domain"
	"agentos/internal/durable"
)

// FormatFile holds the number of the home's format. Every later format keeps it as it is.
const FormatFile = "format"

// format is zero for a home that no server has started in.
func (h Home) format() (int64, error) {
	text, err := os.ReadFile(h.Path(FormatFile))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return 0, nil
	}
	if err != nil {
		return 0, domain.Problemf(domain.CodeInvalid, "cannot read the state folder: %v", err).Then("Set AGENTOS_HOME to a folder of your own.")
	}
	format, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil || format < 1 {
		return 0, domain.Problemf(domain.CodeConflict, "%s does not hold the number of a format", h.Path(FormatFile)).
			Then("Check that AGENTOS_HOME is the right folder. If the file is damaged, restore a backup. Nothing was changed.")
	}
	return format, nil
}

func (h Home) checkFormat() error {
	format, err := h.format()
	if err != nil {
		return err
	}
	return domain.CheckFormat("the state in "+string(h), format)
}

// Stamp marks the home as being of this release's format, after which older releases refuse it.
func (h Home) Stamp() error {
	if format, err := h.format(); err != nil || format >= domain.Format {
		return err
	}
	return durable.WriteFile(h.Path(FormatFile), true, fmt.Appendln(nil, domain.Format), 0o600)
}
