import { api, byId, useApi } from "~/api/client";
import { lines, money, sentence } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { Checkbox, TextArea } from "~/ui/Fields";
import { List } from "~/ui/List";
import { Body, Section, Toolbar } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { nameOf, type Work } from "~/work/work";
import { EntryRow } from "./Entries";
import { Postmortem } from "./Postmortem";

function Inquiry({ runId, wrong }: { runId: string; wrong?: boolean }) {
  const { values, field } = useDraft({ note: "", checks: "", review: true });
  const budget = useApi("get", "/settings").data?.values.postmortems.budget;
  const body = { wrong, note: values.note, checks: lines(values.checks), factsOnly: !values.review };
  return (
    <FormDialog
      title={wrong ? "Mark the result wrong" : "Ask for a postmortem"}
      submit={wrong ? "Mark wrong" : "Ask"}
      action={() => api.POST("/runs/{id}/postmortems", { ...byId(runId), body })}
    >
      <TextArea label={wrong ? "What is wrong" : "What to look at"} required={wrong} autoFocus {...field("note")} />
      {wrong && (
        <TextArea
          code
          rows={2}
          label="Checks that would have caught it"
          hint="One shell line each. They are proposed for every later goal on the repository."
          {...field("checks")}
        />
      )}
      <Checkbox
        label="Have a reviewer find the causes"
        hint={budget ? `It may spend ${money(budget)}.` : undefined}
        {...field("review")}
      />
    </FormDialog>
  );
}

export default function MemoryView({ work: { run } }: { work: Work }) {
  const query = useApi("get", "/runs/{id}/memory", byId(run.id));
  const rests = run.approved && run.status !== "active" && !run.postmortemId;
  return (
    <>
      {rests && (
        <Toolbar>
          <p className="mr-auto text-soft max-md:hidden">Look back on it, so that later work goes better.</p>
          <div className="flex flex-wrap gap-2">
            {run.status === "completed" && (
              <Button look="danger" onPress={() => openDialog(<Inquiry wrong runId={run.id} />)}>
                Mark wrong…
              </Button>
            )}
            <Button onPress={() => openDialog(<Inquiry runId={run.id} />)}>Ask for a postmortem…</Button>
          </div>
        </Toolbar>
      )}
      <Body narrow>
        <Loaded query={query}>
          {({ told, postmortems }) => (
            <>
              {postmortems?.toReversed().map((postmortem) => (
                <Postmortem key={postmortem.id} postmortem={postmortem} />
              ))}
              <Section title="What its attempts were told" note={!told?.length && "Nothing from memory."}>
                {told?.map(({ attemptId, at, text, entries }) => {
                  const attempt = run.attempts?.find((one) => one.id === attemptId);
                  return (
                    <div key={attemptId + at} className="space-y-1.5">
                      <h3 className="wrap-anywhere text-soft">
                        {attempt ? nameOf(attempt) : attemptId}: {sentence(text)}
                      </h3>
                      {!!entries?.length && (
                        <List>
                          {entries.map((entry) => (
                            <EntryRow key={entry.id} entry={entry} />
                          ))}
                        </List>
                      )}
                    </div>
                  );
                })}
              </Section>
            </>
          )}
        </Loaded>
      </Body>
    </>
  );
}
