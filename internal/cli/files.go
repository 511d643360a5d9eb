package cli

import "github.com/spf13/cobra"

func (s *session) fileCommands() []*cobra.Command { return nil }
