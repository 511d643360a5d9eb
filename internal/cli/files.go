package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"agentos/internal/api"
	"agentos/internal/blob"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/redact"
	"agentos/internal/store"
)

func (s *session) fileCommands() []*cobra.Command {
	list := s.collectionCommand("ls [PATH]", "List a folder", "files", s.listFiles)
	list.Args = cobra.MaximumNArgs(1)

	var output string
	get := s.collectionCommand("get PATH", "Print a file, or save it", "files", func(ctx context.Context, c *connection, route string, args []string) error {
		fetch := func(w io.Writer) error { return c.Download(ctx, route+"/content"+pathQuery(args[0]), w) }
		if output == "" || output == "-" {
			return s.download(fetch)
		}
		if err := saveWhole(output, fetch); err != nil {
			return err
		}
		return s.print(map[string]string{"savedTo": output}, "Saved to "+output+".")
	})
	get.Flags().StringVarP(&output, "output", "o", "", "save it as `FILE`")

	put := s.collectionCommand("put FILE PATH", "Upload a file, or with - stdin; a PATH that ends in / is the folder to put it in", "files", s.putFile)

	var recursive bool
	remove := s.collectionCommand("rm PATH", "Delete a file or an empty folder", "files", func(ctx context.Context, c *connection, route string, args []string) error {
		done, err := client.Call[api.Done](ctx, c.Client, http.MethodDelete, route+"/content"+pathQuery(args[0])+"&recursive="+strconv.FormatBool(recursive), nil)
		if err != nil {
			return err
		}
		return s.print(done, "Deleted "+args[0]+".")
	})
	remove.Flags().BoolVarP(&recursive, "recursive", "r", false, "delete a folder with all that is in it")

	mkdir := s.collectionCommand("mkdir PATH", "Make a folder, and those above it", "files", func(ctx context.Context, c *connection, route string, args []string) error {
		folder, err := client.Call[files.File](ctx, c.Client, http.MethodPut, route+"/folders"+pathQuery(args[0]), nil)
		if err != nil {
			return err
		}
		return s.print(folder, "The folder "+folder.Path+" is there.")
	})
	return []*cobra.Command{group("files", "Manage the files that a project's agents share", list, get, put, remove, mkdir)}
}

func pathQuery(path string) string { return "?path=" + url.QueryEscape(path) }

func (s *session) listFiles(ctx context.Context, c *connection, route string, args []string) error {
	all, err := allPages[files.File](ctx, c, route, url.Values{"path": {append(args, "/")[0]}, "limit": {"500"}})
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "SIZE", "CHANGED", "BY"}}
	for _, file := range all.Items {
		name, size := file.Name, humanize.IBytes(uint64(file.Size))
		if file.Folder {
			name, size = name+"/", ""
		}
		rows = append(rows, []string{name, size, when(file.UpdatedAt), file.UpdatedBy})
	}
	return s.print(all, table(rows...))
}

func (s *session) putFile(ctx context.Context, c *connection, route string, args []string) error {
	from, to, content := args[0], args[1], os.Stdin
	if from != "-" {
		var err error
		if content, err = openUpload(from); err != nil {
			return err
		}
		defer content.Close()
	}
	if strings.HasSuffix(to, "/") {
		if from == "-" {
			return domain.Problemf(domain.CodeInvalid, "%q is a folder, and stdin has no name", to).Then("Give the file's whole path.")
		}
		to += filepath.Base(from)
	}
	file, err := client.Call[files.File](ctx, c.Client, http.MethodPut, route+"/content"+pathQuery(to), content)
	if err != nil {
		return err
	}
	if file.Redacted {
		s.notice("It held a secret, which is now %s: the stored file differs from yours.", redact.Marker)
	}
	return s.print(file, fmt.Sprintf("Stored %s (%s).", file.Path, humanize.IBytes(uint64(file.Size))))
}

func openUpload(name string) (*os.File, error) {
	const next = "Name a file on this machine first, and its path in the project second."
	switch info, err := os.Stat(name); {
	case err == nil && info.IsDir():
		return nil, domain.Problemf(domain.CodeInvalid, "%q is a folder", name).Then(next)
	case err == nil && info.Size() > blob.MaxSize:
		return nil, files.ErrTooLarge
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "cannot %v", err).Then(next)
	}
	return file, nil
}

// saveWhole leaves a file as it was unless all of the new content arrives.
func saveWhole(name string, fetch func(io.Writer) error) error {
	const next = "Give --output a regular file in a folder that you can write to, or leave it out and redirect."
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return domain.Problemf(domain.CodeInvalid, "%q is not a regular file", name).Then(next)
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(name), store.NewID(".agentos")), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return domain.Problemf(domain.CodeInvalid, "cannot write %q: %v", name, errors.Unwrap(err)).Then(next)
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fetch(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), name)
}
