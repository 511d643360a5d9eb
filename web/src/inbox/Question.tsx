import { Clock, Lightbulb } from "lucide-react";
import { api, base, byId, Problem, type Schema, useApi } from "~/api/client";
import { moment, sentence, words } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { visible } from "~/lib/visible";
import { Badge } from "~/ui/Badge";
import { type Choice, Radios, TextArea } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Notice } from "~/ui/Notice";
import { Output } from "~/ui/Output";
import { Disclosure, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { LevelBadge } from "~/ui/Status";
import { Ago, Ticked } from "~/ui/Text";
import { cx } from "~/ui/tone";
import { ArtifactPreview } from "~/work/Artifacts";
import { kindOf } from "./ItemRow";
import type { Item } from "./useInbox";

const ownWords = "(own words)";
const inOwnWords: Record<string, string> = {
  question: "Something else",
  chore: "Something else",
  approval: "Deny, and tell the agent why",
  run: "Go on, with instructions",
};

/** An agent's options are numbered, and the server's are named. What they say of other text is for a terminal: here that is a choice of its own. */
const choiceOf = ({ id, consequence }: Schema<"Option">): Choice =>
  /^\d+$/.test(id)
    ? { value: id, label: visible(consequence) }
    : {
        value: id,
        label: words(id),
        detail: <Ticked>{sentence(consequence.replace(/; any other text .*/, ""))}</Ticked>,
      };

function labelOf(item: Item, answer = "") {
  const option = item.options?.find(({ id }) => id === answer);
  return option ? choiceOf(option).label : visible(answer);
}

function Attached({ id }: { id: string }) {
  return (
    <Loaded query={useApi("get", "/artifacts/{id}", byId(id))}>
      {(artifact) => <ArtifactPreview artifact={artifact} />}
    </Loaded>
  );
}

function Doubt({ doubt }: { doubt: Schema<"Doubt"> }) {
  return (
    <div className="space-y-2">
      <p className={cx("whitespace-pre-wrap leading-relaxed", doubt.kind === "agent" && "text-soft")}>
        <Ticked>{doubt.summary}</Ticked>
      </p>
      {doubt.detail && doubt.kind === "agent" && (
        <p className="whitespace-pre-wrap border-edge border-l-2 pl-3 leading-relaxed">{visible(doubt.detail)}</p>
      )}
      {doubt.detail && doubt.kind !== "agent" && (
        <Output diff={doubt.detail.startsWith("diff ")} lines={doubt.kind === "call" ? Number.POSITIVE_INFINITY : 40}>
          {doubt.detail}
        </Output>
      )}
      {doubt.artifactId && doubt.kind === "file" && <Attached id={doubt.artifactId} />}
      {doubt.artifactId && doubt.kind !== "file" && (
        <a className="link" download href={`${base}/artifacts/${doubt.artifactId}/content`}>
          Download all of it
        </a>
      )}
    </div>
  );
}

function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Problem("The arguments are not valid JSON", "Mend them, or undo your change.");
  }
}

function Answering({ item, after }: { item: Item; after?: () => void }) {
  const held = item.kind === "approval" ? JSON.stringify(item.call?.arguments, null, 2) : "";
  const { values, field } = useDraft({ choice: "", text: "", held });
  const send = async () => {
    const edited = values.choice === "approve" && values.held !== held;
    const answer = values.choice === ownWords ? values.text : values.choice;
    return api.POST("/inbox/{id}/decide", {
      ...byId(item.id),
      body: { answer, arguments: edited ? parseArguments(values.held) : undefined },
    });
  };
  const choices = (item.options ?? []).map(choiceOf);
  if (!["outcome", "deadline", "account", "source", "start", "notice"].includes(item.kind)) {
    choices.push({
      value: ownWords,
      label: inOwnWords[item.kind] ?? "Send back with instructions",
    });
  }
  return (
    <Form submit="Send answer" action={send} done="Answer sent" after={after} disabled={!values.choice}>
      <Radios label="Your decision" choices={choices} {...field("choice")} />
      {values.choice === ownWords && <TextArea label="In your own words" required autoFocus {...field("text")} />}
      {values.choice === "approve" && held && (
        <Disclosure summary="Change the arguments first">
          <TextArea label="Arguments" hideLabel code {...field("held")} />
        </Disclosure>
      )}
      <p className="flex gap-2 text-soft">
        <Clock className="mt-0.5" />
        <span>
          With no answer by {moment(item.dueAt)}: <span className="text-ink">{labelOf(item, item.default)}</span>
        </span>
      </p>
    </Form>
  );
}

function Settled({ item }: { item: Item }) {
  const { answer } = item;
  if (!answer) return <Notice title="This was closed without an answer, because its run ended or rested." />;
  return (
    <Notice
      tone={answer.timedOut ? "warn" : "good"}
      title={answer.timedOut ? "Nobody answered in time, so the default applied" : `Answered by ${answer.by}`}
    >
      <p className="whitespace-pre-wrap">{answer.text || labelOf(item, answer.option)}</p>
    </Notice>
  );
}

/** Question puts the evidence before the choices, and chooses none, so that nothing is approved unread. */
export function Question({ item, after }: { item: Item; after?: () => void }) {
  const { icon, label } = kindOf(item);
  return (
    <div className="space-y-5">
      <div className="space-y-2">
        <div className="flex flex-wrap items-center gap-2 text-soft text-xs">
          <Badge icon={icon}>{label}</Badge>
          <LevelBadge level={item.severity} of="severity" />
          <span>
            {item.agent && `From ${item.agent}, `}
            <Ago at={item.createdAt} />
          </span>
        </div>
        <h2 className="whitespace-pre-wrap font-semibold text-lg leading-snug tracking-tight">
          <Ticked>{item.question}</Ticked>
        </h2>
      </div>
      {!!item.evidence?.length && (
        <Section title="Evidence">
          {item.evidence.map((doubt) => (
            <Doubt key={doubt.kind + doubt.summary} doubt={doubt} />
          ))}
        </Section>
      )}
      {item.recommendation && (
        <Notice icon={Lightbulb} title={item.kind === "question" ? "The agent recommends" : "Recommendation"}>
          <p className="-mt-1.5 whitespace-pre-wrap">
            <Ticked>{item.recommendation}</Ticked>
          </p>
        </Notice>
      )}
      {item.status === "open" ? <Answering key={item.id} item={item} after={after} /> : <Settled item={item} />}
    </div>
  );
}
