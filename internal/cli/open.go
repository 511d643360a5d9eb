package cli

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"rsc.io/qr"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/notify"
	"agentos/internal/store"
)

func (s *session) appCommands() []*cobra.Command {
	return []*cobra.Command{s.openCommand(), s.deviceCommand(), s.settingsCommand(), s.providerCommand()}
}

func (s *session) openCommand() *cobra.Command {
	var phone bool
	command := s.command("open", "Sign a browser in to the web app, by a link that works once", func(ctx context.Context, c *connection, _ []string) error {
		invitation, err := invite(ctx, c, api.InvitationRequest{})
		switch {
		case err != nil:
			return err
		case s.json:
			return s.printJSON(invitation)
		case phone:
			return s.showPairing(invitation)
		}
		s.browse(invitation.Link)
		return s.print(invitation, "If the app has not opened, go to "+invitation.Link+"\n"+
			"Or type "+invitation.Code+" on the sign-in screen. Each works once, for ten minutes.\nFor a phone: agentos open --phone")
	})
	command.Flags().BoolVar(&phone, "phone", false, "print a QR code and a pairing code")
	return command
}

// invite links to the address that the command itself used, if the server knows none that works from elsewhere.
func invite(ctx context.Context, c *connection, request api.InvitationRequest) (api.Invitation, error) {
	invitation, err := client.Post[api.Invitation](ctx, c.Client, "/invitations", request)
	if _, rest, _ := strings.Cut(invitation.Link, "/signin#"); invitation.Local && c.home == "" {
		invitation.Link = strings.TrimSuffix(c.URL, "/") + "/signin#" + rest
		invitation.Local = api.Loopback(c.URL)
	}
	return invitation, err
}

func (s *session) showPairing(invitation api.Invitation) error {
	if invitation.Local {
		return domain.Problemf(domain.CodeSettings, "the server has no address that a phone can reach").
			Then("Run it with `agentos serve --domain NAME`, or put a tunnel before it and run: agentos settings set publicUrl https://NAME")
	}
	code, err := qr.Encode(invitation.Link, qr.L)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.stdout, "%s\nScan it, or open %s\nThen add the app to the home screen, and if that asks, type %s\nEach works once, for ten minutes.\n",
		drawQR(code, isTerminal(s.stdout)), plain(invitation.Link), plain(invitation.Code))
	return err
}

// drawQR puts two rows of the code on each line. Cameras want dark on light, whatever the terminal's own colours are.
func drawQR(code *qr.Code, coloured bool) string {
	const margin = 4
	var picture strings.Builder
	for y := -margin; y < code.Size+margin; y += 2 {
		var line strings.Builder
		for x := -margin; x < code.Size+margin; x++ {
			line.WriteRune(map[[2]bool]rune{{false, false}: ' ', {true, false}: '▀', {false, true}: '▄', {true, true}: '█'}[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		if coloured {
			picture.WriteString("\x1b[30;107m" + line.String() + "\x1b[0m\n")
		} else {
			picture.WriteString(line.String() + "\n")
		}
	}
	return picture.String()
}

func (s *session) deviceCommand() *cobra.Command {
	list := s.command("list", "List the browsers that are signed in", func(ctx context.Context, c *connection, _ []string) error {
		devices, err := client.Get[store.Page[store.Device]](ctx, c.Client, "/devices")
		if err != nil {
			return err
		}
		heads := []string{"ID", "NAME", "SIGNED IN", "LAST USED", "PUSH"}
		return printPage(s, devices, "None is signed in. Run: agentos open", heads, func(device store.Device) []string {
			return []string{device.ID, device.Name, when(device.CreatedAt), when(device.SeenAt), map[bool]string{true: "on", false: "off"}[device.Push]}
		})
	})
	revoke := s.command("revoke ID", "Sign a browser out", func(ctx context.Context, c *connection, args []string) error {
		done, err := client.Call[api.Done](ctx, c.Client, http.MethodDelete, client.Path("devices", args[0]), nil)
		if err != nil {
			return err
		}
		return s.print(done, "The device is signed out.")
	})
	test := s.command("test", "Push a test notification to every device that takes them", func(ctx context.Context, c *connection, _ []string) error {
		trial, err := client.Post[notify.Trial](ctx, c.Client, "/push/test", nil)
		if err != nil {
			return err
		}
		lines := []string{"Pushed to " + domain.Count(trial.Sent, "device") + "."}
		for _, failure := range trial.Failed {
			lines = append(lines, failure.Device+" was not reached: "+failure.Cause)
		}
		if err = s.print(trial, strings.Join(lines, "\n")); err == nil && len(trial.Failed) > 0 {
			return exit(exitError)
		}
		return err
	})
	return group("device", "Manage the browsers and phones that are signed in", list, revoke, test)
}

// browse opens a link where there is a desktop. It goes by way of a private file, as any user of the machine can read a command line.
func (s *session) browse(link string) {
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
			return
		}
	}
	dir, err := home.Find()
	if err != nil || !isTerminal(s.stdout) || dir.Make() != nil {
		return
	}
	page := `<!doctype html><title>AgentOS</title><meta http-equiv="refresh" content="0;url=` + html.EscapeString(link) + `">`
	if os.WriteFile(dir.Path("open.html"), []byte(page), 0o600) == nil {
		_ = exec.Command(opener, dir.Path("open.html")).Start() // the link is printed too
	}
}
