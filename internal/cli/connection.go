package cli

import "github.com/spf13/cobra"

func (s *session) connectionCommands() []*cobra.Command { return nil }
