package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/blob"
	"agentos/internal/domain"
)

// UploadsPath takes a body that is streamed.
const UploadsPath = "/uploads"

// Uploaded names a file that can be attached.
type Uploaded struct {
	Upload string `json:"upload"`
	Size   int64  `json:"size"`
}

func (s *Server) uploadRoute() {
	op := operation(http.MethodPost, UploadsPath, "upload", "Store a file of up to 2 GiB, to attach it within a day")
	op.RequestBody = &huma.RequestBody{Content: binary()}
	route(s, op, func(ctx context.Context, in *Streamed) (Uploaded, error) {
		ref, err := s.Intake.Blobs.Write(func(w io.Writer) error {
			_, err := io.Copy(w, in.body)
			return err
		})
		if errors.Is(err, blob.ErrTooLarge) {
			err = domain.Problemf(domain.CodeTooLarge, "the file is over the limit of 2 GiB").Then("Split it.")
		}
		if err == nil {
			err = s.Store.Loosen(ctx, ref.Hash, ref.Size) // in case it is never attached
		}
		return Uploaded{ref.Hash, ref.Size}, err
	})
}

// binary describes content that is any bytes.
func binary() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{fileType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
}

// Streamed is part of the input of a route that leaves the body unread, for its handler to stream.
type Streamed struct {
	body   io.Reader
	length int64 // 0 if it is not known
}

// Resolve implements huma.Resolver.
func (in *Streamed) Resolve(request huma.Context) []error {
	in.body = upload{request.BodyReader()}
	in.length, _ = strconv.ParseInt(request.Header("Content-Length"), 10, 64)
	return nil
}

// upload tells the client's failure from the server's.
type upload struct{ from io.Reader }

func (u upload) Read(p []byte) (int, error) {
	n, err := u.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = domain.Problemf(domain.CodeInvalid, "the upload was cut off, and nothing was changed").Then("Send it again.")
	}
	return n, err
}
