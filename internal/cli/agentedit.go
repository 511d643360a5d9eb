package cli

import "github.com/spf13/cobra"

func (s *session) agentEditCommands() []*cobra.Command { return nil }
