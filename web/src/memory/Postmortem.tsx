import { Bot, SearchCheck } from "lucide-react";
import { api, byId, type Schema, useApi } from "~/api/client";
import { usePages } from "~/api/usePages";
import { capital, clock, count, dotted, duration, money, sentence } from "~/lib/format";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { List, Row } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Output } from "~/ui/Output";
import { Disclosure, Facts, Section } from "~/ui/Page";
import { Empty, PagedList } from "~/ui/States";
import { Ago, NextStep, Ticked } from "~/ui/Text";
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
  const found = [...(causes ?? []), ...(missed ?? []).map((text) => ({ kind: "missed evidence", text }))];
  return (
    <>
      {(review.status === "due" || review.status === "running") && <Notice title="A reviewer is at work." />}
      {review.note && <Notice title={<NextStep>{review.note}</NextStep>} />}
      {found.length > 0 && (
        <Section title="Causes" note={`A model's judgement, which cost ${money(review.spentUsd)}.`}>
          <List>
            {found.map(({ kind, text }) => (
              <Row key={kind + text} wrap title={<Ticked>{text}</Ticked>} meta={<Badge>{capital(kind)}</Badge>} />
            ))}
          </List>
        </Section>
      )}
      {!!proposalIds?.length && (
        <Section title="Proposals" note="Nothing applies until you accept it.">
          <List>
            {proposalIds.map((id) => (
              <Proposed key={id} id={id} />
            ))}
          </List>
        </Section>
      )}
    </>
  );
}

export function Postmortem({ postmortem }: Props) {
  const { spending, attempts, output } = postmortem;
  return (
    <>
      <Section title="Postmortem" actions={<Ago at={postmortem.createdAt} className="text-soft" />}>
        <Facts
          facts={{
            Why: bullets(postmortem.occasions?.map(({ text }) => sentence(text))),
            Expected: bullets(postmortem.expected),
            Actual: <Ticked>{sentence(postmortem.actual)}</Ticked>,
            Evidence: bullets(postmortem.gaps),
            Recovery: bullets(
              postmortem.recovery?.map(({ reason, helped }) => `${helped ? "Helped" : "Did not help"}: ${reason}`),
            ),
            Budget: `${money(spending.spentUsd)} of ${money(spending.capUsd)}, and ${duration(spending.took)} of ${duration(spending.timeLimit)}`,
          }}
        />
        {output && <Output lines={8}>{output}</Output>}
        {!!attempts?.length && (
          <List>
            {attempts.map((attempt) => (
              <Row
                key={attempt.attemptId}
                icon={<Bot />}
                title={attempt.agent}
                detail={sentence(attempt.outcome)}
                meta={dotted(routeIn(attempt), duration(attempt.took), money(attempt.spentUsd))}
              />
            ))}
          </List>
        )}
        <Timeline postmortem={postmortem} />
      </Section>
      <Review postmortem={postmortem} />
    </>
  );
}

function Timeline({ postmortem }: Props) {
  return (
    <Disclosure summary={`Timeline${postmortem.omitted ? `, without ${count(postmortem.omitted, "moment")}` : ""}`}>
      <ol className="space-y-1">
        {postmortem.timeline?.map(({ seq, at, type, text }) => (
          <li key={seq} className="flex gap-3">
            <span className="shrink-0 text-soft tabular-nums">{clock(at)}</span>
            <span className={type === "decision" ? "wrap-anywhere font-medium" : "wrap-anywhere"}>
              <Ticked>{text}</Ticked>
            </span>
          </li>
        ))}
      </ol>
    </Disclosure>
  );
}
