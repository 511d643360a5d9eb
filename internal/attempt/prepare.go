package attempt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"agentos/internal/backend"
	"agentos/internal/domain"
	"agentos/internal/gateway/tools"
	"agentos/internal/protect"
	"agentos/internal/workspace"
)

// promptFile is in memory, where writing it does not wait for the disk.
const promptFile = "/run/agentos/prompt.md"

// working is an agent attempt that has its sandbox.
type working struct {
	*Agents
	job     Job
	permit  *Permit
	sandbox *workspace.Sandbox
	watched *watched
	end     context.CancelCauseFunc
	token   string       // the attempt's own, good only at its own doors
	share   atomic.Int64 // see followShare
	model   *modelDoor
	tools   *tools.Door
	briefed int          // how many of the thread's messages its brief has
	kept    atomic.Int64 // bytes of files and attachments
}

// prepare puts in place all that the harness needs. It opens the model door last, so that nothing is spent on a failure here.
func (w *working) prepare(ctx context.Context) (session backend.Session, err error) {
	job, profile, adapter := w.job, w.permit.Profile, w.Backends[w.job.Attempt.Route.Backend]
	if err := cmp.Or(requirePrograms(ctx, job, w.sandbox), w.permit.Recorded()); err != nil {
		return session, err
	}
	subscription, err := w.subscription(ctx)
	if err != nil {
		return session, err
	}
	w.model = w.newModelDoor(subscription)
	w.tools = w.newToolsDoor()
	if err := w.sandbox.Serve(ctx, workspace.ToolsPort, w.tools); err != nil {
		return session, err
	}
	if err := w.tools.Open(ctx); err != nil {
		return session, err
	}
	var thread string
	thread, w.briefed, err = tools.Thread(ctx, w.Store, job.Attempt.RunID)
	if err != nil {
		return session, err
	}
	known, err := w.fromMemory(ctx)
	if err != nil {
		return session, err
	}
	session = backend.Session{
		Place: place(job), Sandbox: w.watched, Route: job.Attempt.Route, Messages: w.model.messages, Wary: job.Attempt.Role == domain.RoleReview || job.Attempt.Role == domain.RoleAdvise, Log: job.Log,
		System: strings.TrimSpace(profile.Foundation + "\n\n" + profile.Prompt), Brief: brief(job, w.permit.Standing, thread, known),
	}
	price, _ := w.model.provider.Prices.Lookup(session.Route.Model)
	session.Window, session.Subscription = price.Window(), subscription
	session.WebSearch = w.permit.Manifest.WebSearches() > 0
	if session.Route.Hosted {
		session.Outpost = w.newOutpost()
	}
	skills := adapter.Skills(session.Place)
	session.Env = append(slices.Concat(w.sandbox.Env, backend.ModelEnv(fmt.Sprintf("http://127.0.0.1:%d", workspace.ModelPort), w.token)),
		fmt.Sprintf("AGENTOS_MCP_URL=http://127.0.0.1:%d%s", workspace.ToolsPort, tools.Path), "AGENTOS_TOKEN="+w.token,
		"AGENTOS_PROMPT_FILE="+promptFile, "AGENTOS_SKILLS_DIR="+skills)
	if err := w.sandbox.WriteFile(ctx, promptFile, 0o644, strings.NewReader(session.Brief+"# How to work\n\n"+session.System+"\n")); err != nil {
		return session, err
	}
	if err := PutAttachments(ctx, w.Store, w.sandbox, job.Attempt.Attached); err != nil {
		return session, err
	}
	for _, skill := range profile.Skills {
		if err := w.writeSkill(ctx, skill, path.Join(skills, skill.Slug)); err != nil {
			return session, err
		}
	}
	if session.Resumed, err = w.restore(ctx, adapter.Conversation(session.Place)); err != nil {
		return session, err
	}
	return session, w.sandbox.Serve(ctx, workspace.ModelPort, w.model)
}

// requirePrograms keeps money from being spent on a check that could never pass.
func requirePrograms(ctx context.Context, job Job, sandbox *workspace.Sandbox) error {
	if !maps.Equal(job.Attempt.From, job.State.Run.Workspace.Bases()) {
		return nil
	}
	lines := []string{job.Attempt.Route.Command}
	for _, criterion := range job.State.Run.Criteria {
		if lines = append(lines, criterion.Evaluator.Command); criterion.Evaluator.URL != "" {
			lines = append(lines, "curl")
		}
	}
	var programs []string
	neededBy := map[string]string{}
	for _, line := range lines {
		named, _ := protect.Programs(line) // each line was parsed when the goal was filed
		for _, program := range named {
			programs, neededBy[program] = append(programs, program), line
		}
	}
	missing, err := sandbox.Missing(ctx, programs)
	if err != nil || len(missing) == 0 {
		return err
	}
	step := "Install it and put it on your PATH, or have the setup (--setup) install it."
	if path.IsAbs(missing[0]) {
		step = "A sandbox sees only the repository, /usr and the programs on your PATH. Name it by a path in the repository."
	}
	return &workspace.Failure{
		Cause:  fmt.Sprintf("`%s` needs %s, which is not installed in the sandbox", neededBy[missing[0]], missing[0]),
		Remedy: step + " Then file it again.",
	}
}
