package files

import (
	"context"
	"path"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// heldFolder has what was replaced under a legal hold, below the time of the change.
const heldFolder = "/.held/"

func refuseIfHeld(ctx context.Context, tree store.FileTree, project string) error {
	if held, err := tree.Held(ctx); err != nil || !held {
		return err
	}
	return domain.Problemf(domain.CodeConflict, "the project %s is under a legal hold, so none of its files can be deleted", project).
		Then("The operator can see why with: agentos hold list --project %s", project)
}

// keepIfHeld saves the content that next is about to replace, so that work can go on under a hold and lose nothing.
func keepIfHeld(ctx context.Context, edit store.FileEditor, next File) error {
	former, found, err := edit.Find(ctx, next.Path)
	if err != nil || !found || former.Hash == next.Hash {
		return err
	}
	if held, err := edit.Held(ctx); err != nil || !held {
		return err
	}
	if former.Path, err = Clean(heldFolder + now().Format("20060102T150405.000000Z") + next.Path); err != nil {
		return err
	}
	missing, err := missingFolders(ctx, edit.FileTree, path.Dir(former.Path))
	if err == nil {
		err = makeFolders(ctx, edit, missing, next.UpdatedBy)
	}
	if err != nil {
		return err
	}
	return edit.Put(ctx, former)
}
