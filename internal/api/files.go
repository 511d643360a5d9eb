package api

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/store"
)

// fileType is how every file is served. Agents write files, so a browser must never run one.
const fileType = "application/octet-stream"

// AtPath is the input of a route about one file or folder.
type AtPath struct {
	InProject
	Path string `query:"path" required:"true" doc:"From the project's root, such as /wiki/notes.md."`
}

// IfUnchanged is the input of a change that must not undo another.
type IfUnchanged struct {
	IfMatch     string `header:"If-Match" doc:"Go on only if the file has this hash (its ETag), or with * if it exists."`
	IfNoneMatch string `header:"If-None-Match" doc:"With *, go on only if there is no such file."`
}

var errFileChanged = domain.Problemf(domain.CodeConflict, "the file is not the version that the request expects").Then("Read it again, and redo the change on what it is now.")

func (c IfUnchanged) allows(current files.File) error {
	matches := func(header string) bool {
		return slices.ContainsFunc(strings.Split(header, ","), func(tag string) bool {
			tag = strings.Trim(tag, ` "`)
			return tag == "*" && current.Path != "" || tag != "" && tag == current.Hash
		})
	}
	if c.IfMatch != "" && !matches(c.IfMatch) || matches(c.IfNoneMatch) {
		return errFileChanged
	}
	return nil
}

type listFilesInput struct {
	InProject
	Paged
	Path string `query:"path" default:"/" doc:"A folder. A file lists as itself."`
}

type deleteFileInput struct {
	AtPath
	IfUnchanged
	Recursive bool `query:"recursive" doc:"Also delete a folder that is not empty."`
}

type putFileInput struct {
	AtPath
	IfUnchanged
	Streamed
}

func (s *Server) fileRoutes() {
	const tree, content = "/projects/{project}/files", "/projects/{project}/files/content"
	route(s, operation(http.MethodGet, tree, "listFiles", "List what is directly in a folder"), s.listFiles)

	get := operation(http.MethodGet, content, "getFile", "Download a file")
	get.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: binary()}}
	huma.Register(s.api, get, s.getFile)

	put := operation(http.MethodPut, content, "putFile", "Make or replace a file of up to 2 GiB, and the folders above it")
	put.RequestBody = &huma.RequestBody{Content: binary()}
	huma.Register(s.api, put, func(ctx context.Context, in *putFileInput) (*reply[files.File], error) {
		if in.length > blob.MaxSize {
			return nil, s.public(files.ErrTooLarge)
		}
		file, err := s.Files.WriteIf(ctx, in.Project, in.Path, in.body, callerOf(ctx).name, in.allows)
		return &reply[files.File]{file}, s.publicIfChanged(err)
	})

	huma.Register(s.api, operation(http.MethodDelete, content, "deleteFile", "Delete a file or a folder"), func(ctx context.Context, in *deleteFileInput) (*reply[Done], error) {
		_, err := s.once(ctx, func() (string, error) {
			return in.Project, s.Files.DeleteIf(ctx, in.Project, in.Path, in.Recursive, in.allows)
		})
		return &reply[Done]{Done{true}}, s.publicIfChanged(err)
	})

	route(s, operation(http.MethodPut, tree+"/folders", "makeFolder", "Make a folder, and those above it"), func(ctx context.Context, in *AtPath) (files.File, error) {
		if err := s.Files.Mkdir(ctx, in.Project, in.Path, callerOf(ctx).name); err != nil {
			return files.File{}, err
		}
		return s.Files.Stat(ctx, in.Project, in.Path)
	})
}

func (s *Server) listFiles(ctx context.Context, in *listFilesInput) (store.Page[files.File], error) {
	file, err := s.Files.Stat(ctx, in.Project, in.Path)
	if err != nil || !file.Folder {
		return all([]files.File{file}, err)
	}
	return s.Files.List(ctx, in.Project, in.Path, in.Cursor, in.Limit)
}

func (s *Server) getFile(ctx context.Context, in *AtPath) (*huma.StreamResponse, error) {
	file, content, err := s.Files.Open(ctx, in.Project, in.Path)
	if err != nil {
		return nil, s.public(err)
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		defer content.Close()
		response.SetHeader("Content-Type", fileType)
		response.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
		response.SetHeader("Content-Length", strconv.FormatInt(file.Size, 10))
		response.SetHeader("ETag", strconv.Quote(file.Hash))
		if _, err := io.Copy(response.BodyWriter(), content); err != nil {
			s.cutOff(err)
		}
	}}, nil
}

// publicIfChanged is public, with the status that HTTP gives a failed precondition.
func (s *Server) publicIfChanged(err error) error {
	if err == nil {
		return nil
	}
	answer := s.public(err)
	if errors.Is(err, errFileChanged) {
		answer.Status, answer.Title = http.StatusPreconditionFailed, http.StatusText(http.StatusPreconditionFailed)
	}
	return answer
}
