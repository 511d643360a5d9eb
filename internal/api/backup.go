package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"agentos/internal/backup"
)

// BackupKey says where the key to a server's backups is. It never holds the key.
type BackupKey struct {
	Where string `json:"where" doc:"A file on the server's machine, or AGENTOS_CLUSTER_KEY."`
}

// longestStall is how long a backup waits for its reader. It holds up pruning meanwhile.
const longestStall = 2 * time.Minute

func (s *Server) backupRoutes() {
	get := operation(http.MethodGet, "/backup", "getBackup", "Stream a backup of all the server's state, while work goes on")
	get.Description = "Secrets, keys and commits in it are sealed with the server's backup key. A failure cuts the connection, and leaves a file that is no zip."
	download(s, get, "application/zip", func(ctx context.Context, _ *struct{}) (func(io.Writer) error, error) {
		ctx, cancel := s.untilStopping(ctx)
		write, err := s.Backups.Begin(ctx)
		if err != nil {
			cancel()
			return nil, err
		}
		return func(w io.Writer) error {
			defer cancel()
			slog.Info("sending a backup", "to", callerOf(ctx).name)
			if response, is := w.(http.ResponseWriter); is {
				response.Header().Set("Content-Disposition", `attachment; filename="`+backup.FileName(s.Now())+`"`)
				w = impatient{response}
			}
			return write(w)
		}, nil
	})
	route(s, operation(http.MethodGet, "/backup/key", "getBackupKey", "Say where the key to the backups is"), func(context.Context, *struct{}) (BackupKey, error) {
		return BackupKey{s.Backups.Key}, nil
	})
}

// impatient gives up on a client that has stopped reading.
type impatient struct{ http.ResponseWriter }

func (w impatient) Write(p []byte) (int, error) {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(longestStall)) // without one, the request's end still ends it
	defer control.SetWriteDeadline(time.Time{})                //nolint:errcheck // the same
	return w.ResponseWriter.Write(p)
}
