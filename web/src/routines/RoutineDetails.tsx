import { KeyRound, Pause, Play, RotateCcw } from "lucide-react";
import { useState } from "react";
import { api, bodyOf, byId, inProject, named, type Schema, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { usePages } from "~/api/usePages";
import { count, dotted, moment, money, sentence, words } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { Button, Copyable } from "~/ui/Button";
import { Checkbox, TextField } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { List, NoAction, Row } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Disclosure, Facts, Section } from "~/ui/Page";
import { Loaded, More } from "~/ui/States";
import { Ago, Ticked } from "~/ui/Text";
import type { Tone } from "~/ui/tone";

type Props = { project: string; kind: "triggers" | "automations" | "recurring"; name: string };

const tones: Record<string, Tone> = {
  started: "good",
  attached: "good",
  refused: "bad",
  failed: "bad",
  queued: "accent",
};

function Fires({ project, kind, name }: Props) {
  const fires = usePages("/fires", { project, kind, name }, (cursor) =>
    api.GET(`/projects/{project}/${kind}/{name}/fires`, {
      params: { path: { project, name }, query: { cursor, limit: 5 } },
    }),
  );
  const replay = useAction((id: string) => api.POST("/fires/{id}/replay", byId(id)), { done: "Replayed" });
  if (!fires.data?.length) return <p className="text-soft">It has not fired yet.</p>;
  return (
    <Section title="Recent fires">
      <List>
        {fires.data.map((fire) => (
          <Row
            key={fire.id}
            href={fire.runId && `/runs/${fire.runId}`}
            title={
              fire.slot
                ? moment(fire.slot)
                : (fire.key ?? fire.event ?? fire.delivery ?? (fire.by ? `By ${fire.by}` : "A delivery"))
            }
            detail={fire.reason && <Ticked>{sentence(fire.reason)}</Ticked>}
            meta={
              <>
                {!!fire.repeats && <span>{count(fire.repeats, "repeat")}</span>}
                <Badge tone={tones[fire.status]}>{words(fire.status)}</Badge>
                <Ago at={fire.createdAt} />
              </>
            }
            actions={
              fire.replayable ? (
                <Button
                  look="quiet"
                  icon={RotateCcw}
                  aria-label="Replay this delivery"
                  onPress={() => replay.mutate(fire.id)}
                />
              ) : (
                kind === "triggers" && <NoAction />
              )
            }
          />
        ))}
      </List>
      <More query={fires} />
    </Section>
  );
}

function Hook({ project, name, hook }: Props & { hook: Schema<"Hook"> }) {
  const [value, setValue] = useState("");
  const [now, setNow] = useState(false);
  const [made, setMade] = useState("");
  const rotate = () =>
    bodyOf(api.POST("/projects/{project}/triggers/{name}/rotate", { ...named(project, name), body: { now, value } }));
  return (
    <>
      <Section title="Address" note="The sender posts its deliveries here.">
        <Copyable wrap label="the address" text={hook.url} />
      </Section>
      {made ? (
        <Notice tone="good" icon={KeyRound} title="Give this secret to the sender. It is not shown again.">
          <Copyable wrap label="the secret" text={made} />
        </Notice>
      ) : (
        <Disclosure
          summary={hook.secretSet ? "Rotate the secret" : "It has no secret yet, so it refuses every delivery"}
          open={!hook.secretSet}
        >
          <Form
            submit={hook.secretSet ? "Rotate" : "Set the secret"}
            action={rotate}
            after={(rotated) => setMade(rotated.value)}
          >
            <TextField
              label="The sender's own secret"
              hint="Leave it empty to have one made."
              type="password"
              value={value}
              onChange={setValue}
            />
            {hook.secretSet && (
              <Checkbox
                label="End the old secret at once"
                hint="As when it has leaked. Otherwise both hold for a while."
                value={now}
                onChange={setNow}
              />
            )}
          </Form>
        </Disclosure>
      )}
    </>
  );
}

const loadOf = ({ active, queued }: Schema<"Routine">) =>
  dotted(active && `${active} at work`, queued && `${queued} queued`);

/** RoutineState says in its row whether a trigger or an automation is working. */
export function RoutineState({ project, kind, name }: Props) {
  const routine = useApi("get", `/projects/{project}/${kind}`, inProject(project)).data?.items?.find(
    (one) => one.name === name,
  );
  if (!routine) return null;
  const { paused, held, hook, last, upcoming } = routine;
  if (paused || held) return <Badge tone="warn">{paused ? "Paused" : "Held"}</Badge>;
  if (hook?.secret && !hook.secretSet) return <Badge tone="warn">No secret</Badge>;
  if (loadOf(routine)) return <Badge tone="accent">{loadOf(routine)}</Badge>;
  if (last && tones[last.status] === "bad")
    return (
      <Badge tone="bad">
        {words(last.status)} <Ago at={last.createdAt} />
      </Badge>
    );
  if (upcoming?.[0])
    return (
      <Badge>
        Next <Ago at={upcoming[0]} />
      </Badge>
    );
  return (
    last && (
      <Badge>
        Fired <Ago at={last.createdAt} />
      </Badge>
    )
  );
}

/** RoutineDetails is the live side of a trigger, an automation or a scheduled card. */
export function RoutineDetails(props: Props) {
  const { project, kind, name } = props;
  const path = `/projects/{project}/${kind}/{name}` as const;
  const turn = useAction(
    async (verb: "pause" | "resume") => void (await api.POST(`${path}/${verb}`, named(project, name))),
  );
  const run = useAction(() => api.POST("/projects/{project}/automations/{name}/run", named(project, name)), {
    done: "Fired",
  });
  return (
    <Loaded query={useApi("get", path, named(project, name))}>
      {(routine) => (
        <div className="space-y-4">
          {(routine.paused || routine.held) && (
            <Notice
              tone="warn"
              title={<Ticked>{`${routine.paused ? "Paused" : "Held"}: ${routine.paused ?? routine.held}`}</Ticked>}
            />
          )}
          {routine.hook?.secret && <Hook {...props} hook={routine.hook} />}
          <Facts
            facts={{
              "Fired by": routine.hook?.issues,
              Signature: routine.hook?.secret && routine.hook.scheme,
              "Old secret": routine.hook?.previousUntil && `holds until ${moment(routine.hook.previousUntil)}`,
              Next: routine.upcoming?.slice(0, 3).map((slot) => <p key={slot}>{moment(slot)}</p>),
              Now: loadOf(routine) || "Idle",
              Budget: `${money(routine.budgetUsd)} a run`,
              Today: `${money(routine.committedTodayUsd)}${routine.hook ? ` of ${money(routine.hook.dailyBudgetUsd)}` : ""} committed`,
            }}
          />
          <div className="flex gap-2">
            <Button
              icon={routine.paused ? Play : Pause}
              isPending={turn.isPending}
              onPress={() => turn.mutate(routine.paused ? "resume" : "pause")}
            >
              {routine.paused ? "Resume" : "Pause"}
            </Button>
            {kind === "automations" && (
              <Button icon={Play} isPending={run.isPending} onPress={() => run.mutate()}>
                Run now
              </Button>
            )}
          </div>
          <Fires {...props} />
        </div>
      )}
    </Loaded>
  );
}
