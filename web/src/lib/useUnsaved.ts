import { useBlocker } from "@tanstack/react-router";

/** useUnsaved asks before the operator leaves edits behind. */
export function useUnsaved(unsaved: boolean) {
  useBlocker({
    disabled: !unsaved,
    enableBeforeUnload: unsaved,
    shouldBlockFn: () => !confirm("Leave without saving your changes?"),
  });
}
