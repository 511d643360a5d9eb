import { ChevronRight, GitCompareArrows, MessageSquare, ShieldAlert } from "lucide-react";
import { useState } from "react";
import { api, bodyOf, type Schema, useApi } from "~/api/client";
import { count, words } from "~/lib/format";
import { useGo } from "~/lib/url";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { TextArea } from "~/ui/Fields";
import { Notice } from "~/ui/Notice";
import { Empty, Loaded } from "~/ui/States";
import { toast } from "~/ui/Toasts";
import { cx } from "~/ui/tone";
import { subjectOf } from "~/work/links";
import type { Work } from "~/work/work";
import { type Comments, useComments } from "./comments";
import { Hunk } from "./Hunk";

type File = Schema<"ChangedFile">;

/** Files start folded once this many lines are on the page. */
const openLines = 2500;

const anchorOf = (file: File) => `${file.repo}/${file.path}`;

const Counts = ({ of }: { of: { added: number; removed: number } }) => (
  <span className="shrink-0 text-xs tabular-nums">
    <span className="text-good">+{of.added}</span> <span className="text-bad">−{of.removed}</span>
  </span>
);

function FileDiff({
  file,
  name,
  startsOpen,
  comments,
}: {
  file: File;
  name: string;
  startsOpen: boolean;
  comments: Comments;
}) {
  const [open, setOpen] = useState(startsOpen);
  return (
    <article
      id={anchorOf(file)}
      aria-label={name}
      className={cx("overflow-clip rounded-lg border bg-raised", file.protected && "border-warn/60")}
    >
      <button
        type="button"
        data-row
        aria-expanded={open}
        className={cx(
          "sticky top-23 z-10 flex w-full items-center gap-2 px-3 py-2 text-left md:top-21",
          file.protected ? "bg-warn-tint" : "bg-sunken",
          open && "border-b",
        )}
        onClick={() => setOpen(!open)}
      >
        <ChevronRight className={cx("text-soft transition-transform", open && "rotate-90")} />
        <code className="wrap-anywhere mr-auto font-medium text-xs">{name}</code>
        {file.protected && (
          <Badge tone="warn" icon={ShieldAlert}>
            Protected
          </Badge>
        )}
        {file.status !== "modified" && <span className="text-soft text-xs max-md:hidden">{words(file.status)}</span>}
        <Counts of={file} />
      </button>
      {open &&
        file.hunks?.map((hunk) => (
          <Hunk key={hunk.header} hunk={hunk} file={{ repo: file.repo, path: file.path }} comments={comments} />
        ))}
      {open && (file.truncated || !file.hunks?.length) && (
        <p className="p-3 text-soft">
          {file.binary
            ? "This is a binary file."
            : file.truncated
              ? "The rest is too long to show. Read it on the branch."
              : "No line has changed."}
        </p>
      )}
    </article>
  );
}

const outcomes: Record<string, string> = {
  message: "The agent has your review",
  retry: "The agent is at work on your review",
  "follow-up": "A follow-up has started",
};

function SendReview({ work, digest, comments }: { work: Work; digest: string; comments: Comments }) {
  const go = useGo();
  const [text, setText] = useState("");
  return (
    <FormDialog
      title="Send your review"
      note={`${count(comments.all.length, "line comment goes", "line comments go")} to the agent${work.run.status === "completed" ? ", as a follow-up on this work with a fresh budget" : ""}.`}
      submit="Send to the agent"
      action={() =>
        bodyOf(
          api.POST("/runs/{id}/review", {
            params: { path: { id: work.run.id }, query: { task: work.step } },
            body: { digest, text, comments: comments.all },
          }),
        )
      }
      after={(sent) => {
        comments.clear();
        toast(outcomes[sent.outcome] ?? "Sent");
        go(subjectOf(sent));
      }}
    >
      <TextArea label="Anything else" autoFocus required={comments.all.length === 0} value={text} onChange={setText} />
    </FormDialog>
  );
}

function Review({ work, changes }: { work: Work; changes: Schema<"Changes"> }) {
  const comments = useComments(`${work.id} ${changes.digest}`);
  const files = (changes.files ?? []).toSorted((a, b) => Number(b.protected) - Number(a.protected));
  const guarded = files.filter((file) => file.protected).length;
  const nameOf = new Set(files.map((file) => file.repo)).size > 1 ? anchorOf : (file: File) => file.path;
  let lines = 0;
  return (
    <div className="flex gap-6 px-4 pt-4 md:px-6 md:pt-6">
      <nav
        aria-label="Changed files"
        className="sticky top-27 max-h-[calc(100dvh-8rem)] w-60 shrink-0 self-start overflow-y-auto max-xl:hidden"
      >
        {files.map((file) => (
          <button
            key={anchorOf(file)}
            type="button"
            title={nameOf(file)}
            className="flex h-7 w-full items-center gap-1.5 rounded-md px-2 hover:bg-hover"
            onClick={() => document.getElementById(anchorOf(file))?.scrollIntoView()}
          >
            <span className="truncate">{file.path.split("/").at(-1)}</span>
            {file.protected && <ShieldAlert className="size-3.5 text-warn" />}
            <span className="ml-auto" />
            <Counts of={file} />
          </button>
        ))}
      </nav>
      <div className="min-w-0 flex-1 space-y-4">
        {guarded > 0 && (
          <Notice
            tone="warn"
            icon={ShieldAlert}
            title={`${count(guarded, "protected path has", "protected paths have")} changed`}
          >
            <p className="-mt-1.5">Tests and their settings decide what passes, so they come first.</p>
          </Notice>
        )}
        {files.map((file) => {
          const length = (file.hunks ?? []).reduce((sum, hunk) => sum + (hunk.lines?.length ?? 0), 0);
          const fits = lines + length <= openLines;
          if (fits) lines += length;
          return (
            <FileDiff key={anchorOf(file)} file={file} name={nameOf(file)} startsOpen={fits} comments={comments} />
          );
        })}
        <div className="sticky bottom-(--tab-bar) z-10 flex items-center gap-2 bg-page py-3">
          <span className="text-soft">{count(files.length, "file")}</span>
          <Counts of={changes} />
          <span className="ml-auto text-soft max-md:hidden">
            {comments.all.length === 0 && "Choose a line's number to comment on it"}
          </span>
          {work.run.status !== "cancelled" && (
            <Button
              look={comments.all.length ? "primary" : "normal"}
              icon={MessageSquare}
              className="max-md:ml-auto"
              onPress={() => openDialog(<SendReview work={work} digest={changes.digest} comments={comments} />)}
            >
              {comments.all.length ? `Send ${count(comments.all.length, "comment")}` : "Ask for changes"}
            </Button>
          )}
        </div>
      </div>
    </div>
  );
}

export default function ChangesView({ work }: { work: Work }) {
  const request = { params: { path: { id: work.run.id }, query: { task: work.step } } };
  // The commits are in the cache's key, so the diff is read again only when it has changed.
  const changes = useApi(
    "get",
    "/runs/{id}/changes",
    { ...request, commits: work.standing.changes?.map((change) => change.commit) },
    { meta: { costly: true }, staleTime: Number.POSITIVE_INFINITY },
  );
  return (
    <Loaded query={changes}>
      {(changes) =>
        changes.files?.length ? (
          <Review key={changes.digest} work={work} changes={changes} />
        ) : (
          <Empty icon={GitCompareArrows} title="Nothing has changed">
            An agent's work shows here when its attempt ends.
          </Empty>
        )
      }
    </Loaded>
  );
}
