import { Scale } from "lucide-react";
import { api, byId, type Schema, useApi } from "~/api/client";
import { dotted, moment } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Button } from "~/ui/Button";
import { FormDialog, openDialog } from "~/ui/Dialog";
import { TextField } from "~/ui/Fields";
import { Link } from "~/ui/Link";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";

type Hold = Schema<"Hold">;

export function PlaceHold({ on }: { on: { subject: string } | { project: string } }) {
  const { values, field } = useDraft({ reason: "" });
  const what = "project" in on ? `No run, file or delivery of ${on.project}` : "Nothing of this run";
  return (
    <FormDialog
      title="Place a legal hold"
      note={`${what} is pruned or deleted until the hold is released.`}
      submit="Place hold"
      done="The hold is in force"
      action={() => api.POST("/holds", { body: { ...on, ...values } })}
    >
      <TextField label="Reason" required autoFocus {...field("reason")} />
    </FormDialog>
  );
}

const release = (hold: Hold) =>
  openDialog(
    <FormDialog
      danger
      title="Release this hold?"
      note="Retention then removes what is past its time, unless another hold covers it."
      submit="Release hold"
      action={() => api.POST("/holds/{id}/release", byId(hold.id))}
    />,
  );

export function HoldList({ holds, stacked }: { holds: Hold[]; stacked?: boolean }) {
  return (
    <List>
      {holds.map((hold) => (
        <Row
          key={hold.id}
          wrap
          stacked={stacked}
          icon={<Scale />}
          title={hold.reason}
          detail={dotted(
            `Placed ${moment(hold.createdAt)} by ${hold.by}`,
            hold.releasedAt && `Released ${moment(hold.releasedAt)} by ${hold.releasedBy}`,
          )}
          meta={
            hold.runId ? (
              <Link className="link" href={`/runs/${hold.runId}`}>
                {hold.subjectId}
              </Link>
            ) : (
              `All of ${hold.project}`
            )
          }
          actions={!hold.releasedAt && <Button onPress={() => release(hold)}>Release…</Button>}
        />
      ))}
    </List>
  );
}

/** HoldsOn shows the holds that cover a run, if there are any. */
export function HoldsOn({ run }: { run: string }) {
  const holds = useApi("get", "/holds", { params: { query: { subject: run } } }).data?.items;
  if (!holds?.length) return null;
  return (
    <Section title="Legal hold">
      <HoldList stacked holds={holds} />
    </Section>
  );
}
