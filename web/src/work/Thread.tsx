import { useState } from "react";
import { api, byId, useApi } from "~/api/client";
import { FormDialog } from "~/ui/Dialog";
import { TextArea } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { Section } from "~/ui/Page";
import { Ago, Prose } from "~/ui/Text";
import { isOver, type Work } from "./work";

export const sendMessage = ({ kind, id }: Work, text: string) =>
  api.POST(`/${kind}/{id}/messages`, { ...byId(id), body: { text } });

export function MessageDialog({ work }: { work: Work }) {
  const [text, setText] = useState("");
  return (
    <FormDialog
      title="Message the agent"
      note="It reads this at its next step, and so does every later attempt."
      submit="Send"
      done="Message sent"
      action={() => sendMessage(work, text)}
    >
      <TextArea label="Message" hideLabel required autoFocus value={text} onChange={setText} />
    </FormDialog>
  );
}

export function MessageForm({ work }: { work: Work }) {
  const [text, setText] = useState("");
  if (isOver(work)) return null;
  return (
    <Form submit="Send" quietUntil={!!text.trim()} action={() => sendMessage(work, text)} after={() => setText("")}>
      <TextArea label="Message" hideLabel placeholder="Write to the agents…" rows={2} value={text} onChange={setText} />
    </Form>
  );
}

export function Thread({ work }: { work: Work }) {
  const messages =
    useApi("get", `/${work.kind}/{id}/messages`, byId(work.id), { meta: { run: work.run.id } }).data?.items ?? [];
  if (messages.length === 0 && isOver(work)) return null;
  return (
    <Section title="Thread">
      {messages.map((message) => (
        <article key={message.id} className="rounded-lg border bg-raised px-3 py-2.5">
          <p className="mb-1 text-soft text-xs">
            <span className="font-medium text-ink">{message.from}</span> {message.note && "left a note"}{" "}
            <Ago at={message.at} />
          </p>
          <Prose>{message.text}</Prose>
        </article>
      ))}
      <MessageForm work={work} />
    </Section>
  );
}
