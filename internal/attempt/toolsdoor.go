package attempt

import (
	"context"
	"errors"
	"io"
	"path"

	"github.com/dustin/go-humanize"

	"agentos/internal/authority"
	"agentos/internal/blob"
	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/gateway/outside"
	"agentos/internal/gateway/tools"
	"agentos/internal/workspace"
)

var errWaiting = &Ending{Reason: domain.EndWaiting, Cause: "its sandbox is given up until the operator answers"}

func (w *working) newToolsDoor() *tools.Door {
	job := w.job
	return tools.New(tools.Config{
		Token: w.token, State: job.State, Attempt: job.Attempt, Check: w.permit.Check, Store: w.Store, Blobs: w.Blobs, Files: w.Files, Lessons: w.Lessons, Log: job.Log,
		Wait: w.Settings().Wait, Leave: func() { w.end(errWaiting) }, Touch: w.watched.touch, Print: w.watched.print, Keep: w.keep, Connect: w.connect,
		ReadFile: func(ctx context.Context, file string, to io.Writer) error {
			if !path.IsAbs(file) {
				file = path.Join(w.sandbox.Dir, file)
			}
			return w.sandbox.ReadFile(ctx, file, blob.MaxSize, to)
		},
		Twins: &w.twins, GitHub: w.Permits.Remotes, Account: w.account(),
		Turn: func(command func(*decide.Turn) error) error {
			return job.Turn(func(t *decide.Turn) error {
				defer w.followShare(t.State)
				return command(t)
			})
		},
	})
}

// keep counts bytes that the agent is about to store on the server.
func (w *working) keep(n int) error {
	const next = "Keep less, or say in your summary what is left out."
	if w.Disk.Low() {
		return domain.Problemf(domain.CodeTooLarge, LowDisk).Then(next)
	}
	if limit := w.Settings().StoredBytes; w.kept.Add(int64(n)) > limit {
		w.kept.Add(int64(-n))
		return domain.Problemf(domain.CodeTooLarge, "an attempt may store %s of files and attachments in all", humanize.IBytes(uint64(limit))).Then(next)
	}
	return nil
}

// connect reaches an outside server. One that speaks on stdio gets a sandbox of its own, with its own secrets.
func (w *working) connect(ctx context.Context, live authority.Live, server domain.MCPServer) (*outside.Conn, error) {
	return w.Outside.Connect(ctx, w.job.State.Run.Project, server, func(ctx context.Context) (io.ReadWriteCloser, error) {
		access, err := w.permit.access(ctx, w.job, live.ServerManifest(server), server.Environment)
		if err != nil {
			return nil, err
		}
		request := w.job.Request(access)
		request.Checkouts, request.Commits = nil, nil
		stdio, err := w.Workspaces.StartServer(ctx, request, server)
		if failure, failed := errors.AsType[*workspace.Failure](err); failed {
			err = domain.Problemf(domain.CodeUnreachable, "the server %s: %s\n%s", server.Name, failure.Cause, failure.Output).
				Then("Mend its setup, and allow the hosts that it needs in its environment.")
		}
		return stdio, err
	})
}
