import { SearchCheck } from "lucide-react";
import { api, byId, type Schema, useApi } from "~/api/client";
import { usePages } from "~/api/usePages";
import { capital, clock, count, money, sentence } from "~/lib/format";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { List, Row, Table } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Output } from "~/ui/Output";
import { Disclosure, Facts, Section } from "~/ui/Page";
import { Empty, PagedList } from "~/ui/States";
import { Ago, Ticked } from "~/ui/Text";
import { routeIn } from "~/work/work";
import { ProposalRow } from "./Proposals";

type Props = { postmortem: Schema<"Postmortem"> };

const occasions = {
  failure: "Failure",
  overrun: "Overrun",
  denial: "Denied action",
  retries: "Retries",
  wrong: "Wrong result",
  request: "Requested",
};

export function Postmortems() {
  const project = useProject();
  const all = usePages("/postmortems", { project }, (cursor) =>
    api.GET("/projects/{project}/postmortems", { params: { path: { project }, query: { cursor } } }),
  );
  return (
    <PagedList
      query={all}
      empty={
        <Empty icon={SearchCheck} title="No postmortems">
          One is written when work fails, overruns, is denied something or needs several tries.
        </Empty>
      }
    >
      {(postmortem) => (
        <Row
          key={postmortem.id}
          href={`/runs/${postmortem.runId}/memory`}
          icon={<SearchCheck />}
          title={postmortem.title}
          detail={<Ticked>{postmortem.causes?.[0]?.text ?? sentence(postmortem.actual)}</Ticked>}
          meta={
            <>
              {postmortem.occasions?.map(({ key, kind }) => (
                <Badge key={key}>{occasions[kind]}</Badge>
              ))}
              <Ago at={postmortem.createdAt} />
            </>
          }
        />
      )}
    </PagedList>
  );
}

function bullets(items?: string[] | null) {
  return (
    !!items?.length && (
      <ul className="space-y-1">
        {[...new Set(items)].map((item) => (
          <li key={item} className="whitespace-pre-line">
            <Ticked>{item}</Ticked>
          </li>
        ))}
      </ul>
    )
  );
}

function Proposed({ id }: { id: string }) {
  const lesson = useApi("get", "/proposals/{id}", byId(id)).data;
  return lesson && <ProposalRow lesson={lesson} />;
}

function Review({ postmortem: { review, causes, missed, proposalIds } }: Props) {
  return (
    <>
      {(review.status === "due" || review.status === "running") && <Notice title="A reviewer is at work." />}
      {review.note && <Notice title={<Ticked>{review.note}</Ticked>} />}
      {!!causes?.length && (
        <Notice icon={SearchCheck} title={`Causes, in a model's judgement, for ${money(review.spentUsd)}`}>
          {bullets([
            ...causes.map(({ kind, text }) => `${capital(kind)}: ${text}`),
            ...(missed ?? []).map((gap) => `Missed: ${gap}`),
          ])}
        </Notice>
      )}
      {!!proposalIds?.length && (
        <List>
          {proposalIds.map((id) => (
            <Proposed key={id} id={id} />
          ))}
        </List>
      )}
    </>
  );
}

export function Postmortem({ postmortem }: Props) {
  const { spending, attempts, timeline } = postmortem;
  return (
    <Section title="Postmortem" note={<Ago at={postmortem.createdAt} />}>
      <Review postmortem={postmortem} />
      <Facts
        facts={{
          Why: bullets(postmortem.occasions?.map(({ kind, text }) => `${occasions[kind]}: ${text}`)),
          Expected: bullets(postmortem.expected),
          Actual: <Ticked>{sentence(postmortem.actual)}</Ticked>,
          Output: postmortem.output && <Output>{postmortem.output}</Output>,
          Evidence: bullets(postmortem.gaps),
          Recovery: bullets(
            postmortem.recovery?.map(({ reason, helped }) => `${helped ? "Helped" : "Did not help"}: ${reason}`),
          ),
          Budget: `${money(spending.spentUsd)} of ${money(spending.capUsd)}, and ${spending.took} of ${spending.timeLimit}`,
        }}
      />
      {!!attempts?.length && (
        <Table
          label={`Attempts up to event ${postmortem.through}, for ${postmortem.id}`}
          head={["Agent", "Route", "Outcome", "Time", "Cost"]}
          rows={attempts.map((attempt) => ({
            key: attempt.attemptId,
            cells: [attempt.agent, routeIn(attempt), attempt.outcome, attempt.took, money(attempt.spentUsd)],
          }))}
        />
      )}
      <Disclosure summary={`Timeline${postmortem.omitted ? `, without ${count(postmortem.omitted, "moment")}` : ""}`}>
        <ol className="space-y-1">
          {timeline?.map(({ seq, at, type, text }) => (
            <li key={seq} className="flex gap-3">
              <span className="shrink-0 text-soft tabular-nums">{clock(at)}</span>
              <span className={type === "decision" ? "wrap-anywhere font-medium" : "wrap-anywhere"}>
                <Ticked>{text}</Ticked>
              </span>
            </li>
          ))}
        </ol>
      </Disclosure>
    </Section>
  );
}
