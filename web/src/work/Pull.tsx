import { GitMerge, GitPullRequest, GitPullRequestClosed, GitPullRequestDraft } from "lucide-react";
import type { Schema } from "~/api/client";
import { capital, sentence } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { OutsideButton } from "~/ui/Button";
import { Checkbox } from "~/ui/Fields";
import { Notice } from "~/ui/Notice";
import { Facts, Section } from "~/ui/Page";
import type { Work } from "./work";

type Pull = Schema<"PullRequest">;

function lookOf({ state, draft, conflict, ci }: Pull) {
  if (state === "merged") return { icon: GitMerge, tone: "good", label: "merged" } as const;
  if (state === "closed") return { icon: GitPullRequestClosed, tone: "plain", label: "closed" } as const;
  const icon = draft ? GitPullRequestDraft : GitPullRequest;
  if (ci?.verdict === "failed") return { icon, tone: "bad", label: "fails CI" } as const;
  if (conflict) return { icon, tone: "warn", label: "conflicts" } as const;
  return draft
    ? ({ icon, tone: "plain", label: "draft" } as const)
    : ({ icon, tone: "accent", label: "open" } as const);
}

export function PullBadge({ pull, unnumbered }: { pull?: Pull; unnumbered?: boolean }) {
  if (!pull) return null;
  const { label, ...look } = lookOf(pull);
  return <Badge {...look}>{unnumbered ? capital(label) : `#${pull.number} ${label}`}</Badge>;
}

/** An address is GitHub's own word, so only a web address becomes a link. */
const onTheWeb = (url: string) => /^https?:\/\//.test(url);

export const ViewPull = ({ pull }: { pull?: Pull }) =>
  pull &&
  onTheWeb(pull.url) && (
    <OutsideButton icon={lookOf(pull).icon} href={pull.url}>
      View the pull request
    </OutsideButton>
  );

function Outside({ repo, number, url }: Pick<Pull, "repo" | "number" | "url">) {
  const name = `${repo}#${number}`;
  if (!onTheWeb(url)) return name;
  return (
    <a className="link" href={url} target="_blank" rel="noreferrer">
      {name}
    </a>
  );
}

export function PullSection({ work }: { work: Work }) {
  const { pullRequest: pull, issue } = work.standing;
  if (!pull && !issue) return null;
  return (
    <Section title="GitHub">
      <Facts
        facts={{
          "Pull request": pull && <Outside {...pull} />,
          State: pull && <PullBadge unnumbered pull={pull} />,
          "Merged by": pull?.by,
          CI: pull?.state === "open" && pull.ci && sentence(pull.ci.summary),
          Rounds: !!pull?.rounds && pull.rounds,
          Issue: issue && <Outside {...issue} />,
        }}
      />
      {pull?.trouble && (
        <Notice tone="warn" title="It cannot be read">
          {pull.trouble}
        </Notice>
      )}
    </Section>
  );
}

export const PullChoice = (props: { value: boolean; onChange: (value: boolean) => void }) => (
  <Checkbox
    label="Open a pull request"
    hint="CI then runs the agent’s code with its secrets. Otherwise the repository’s default holds."
    {...props}
  />
);

/** Pushes says, before an approval, where the work will be published. */
export function Pushes({ workspace }: { workspace: Schema<"Workspace"> }) {
  return workspace.checkouts?.map(
    ({ repo, remote }) =>
      remote && (
        <Notice key={repo.name} tone="warn" title="CI will run the agent’s code with its secrets">
          <p className="wrap-anywhere">
            Work that passes its checks is pushed to {remote.url}
            {remote.into && `, with a pull request into ${remote.into}`}
            {remote.merge && " that AgentOS merges once CI is green"}.
          </p>
        </Notice>
      ),
  );
}
