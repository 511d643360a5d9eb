import { Grants } from "~/agents/Grants";
import { api, byId, type Schema } from "~/api/client";
import { useAction } from "~/api/useAction";
import { lines, money, sentence, words } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Button } from "~/ui/Button";
import { Columns, Select, TextArea } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { List, Row } from "~/ui/List";
import { Notice } from "~/ui/Notice";
import { Body, Disclosure, Section } from "~/ui/Page";
import { Prose } from "~/ui/Text";
import { toast } from "~/ui/Toasts";
import { Assessment } from "~/work/Assessment";
import { CapFields, capsOf, limitsOf } from "~/work/Limits";
import { Pushes } from "~/work/Pull";
import { assertionOf, CriteriaEditor, draftOf } from "./CriteriaEditor";

type Goal = Schema<"GoalState">;
type Props = { goal: Goal; run: Schema<"RunDetail"> };

const mandateOf = (goal: Goal) => ({
  criteria: (goal.criteria ?? []).map(draftOf),
  hosts: (goal.authority.hosts ?? []).join("\n"),
  constraints: (goal.constraints ?? []).join("\n"),
  nonGoals: (goal.nonGoals ?? []).join("\n"),
  risk: goal.risk.class,
  caps: capsOf(goal.budget),
});

/** A change from elsewhere starts the form afresh, so that what is approved is what is shown. */
export const Approval = (props: Props) => <Mandate key={JSON.stringify(mandateOf(props.goal))} {...props} />;

function Mandate({ goal, run }: Props) {
  const planned = run.tasks?.filter((task) => task.origin === "plan" && !task.closed) ?? [];
  const routes = [goal.route, ...Object.values(goal.crew ?? {}).map((member) => member.route)];
  const subscriptions = [...new Set(routes.flatMap((route) => route?.subscription ?? []))];
  const filed = mandateOf(goal);
  const { values, field } = useDraft(filed);
  const changed = (part: keyof typeof filed) => JSON.stringify(values[part]) !== JSON.stringify(filed[part]);
  const edited = JSON.stringify(values) !== JSON.stringify(filed);
  const body: Schema<"Edit"> = {
    ...limitsOf(values.caps),
    constraints: lines(values.constraints),
    nonGoals: lines(values.nonGoals),
    allowHosts: lines(values.hosts),
    criteria: changed("criteria") ? values.criteria.map(assertionOf) : undefined,
    risk: changed("risk") ? (values.risk as Schema<"Edit">["risk"]) : undefined,
  };
  const patch = () => api.PATCH("/goals/{id}", { ...byId(goal.id), body });
  const save = useAction(patch, { done: "Saved" });
  const approve = async () => {
    if (edited) await patch();
    await api.POST("/goals/{id}/approve", byId(goal.id)).catch((refusal) => {
      // The saved edits start this form afresh, without its error.
      if (edited) toast(refusal);
      throw refusal;
    });
    scrollTo(0, 0);
  };
  const saving = edited && (
    <Button isPending={save.isPending} onPress={() => save.mutate()}>
      Save only
    </Button>
  );
  return (
    <Body narrow>
      <Form sticky submit="Approve and start" action={approve} secondary={saving}>
        <div className="space-y-7 pb-3">
          <Notice tone="warn" title="Nothing starts until you approve these bounds" />
          <Section title="Outcome">
            <Prose>{goal.objective}</Prose>
          </Section>
          <Section title="Criteria" note="The goal is done when each of these is met.">
            <CriteriaEditor {...field("criteria")} />
          </Section>
          {planned.length > 0 && (
            <Section title="Plan">
              <List>
                {planned.map((task) => (
                  <Row key={task.id} wrap title={task.name} detail={task.description} meta={task.agent} />
                ))}
              </List>
            </Section>
          )}
          <Assessment of={goal} />
          <Section title="Authority" note="All that its agents can reach.">
            <Pushes workspace={goal.workspace} />
            {subscriptions.length > 0 && (
              <Notice tone="warn" title={`Your subscription's token enters the sandbox: ${subscriptions.join(", ")}`}>
                <p>Its use is under the provider's own terms. Its calls are counted at list price.</p>
              </Notice>
            )}
            <Grants manifest={goal.manifest} />
            <TextArea
              label="Allowed hosts"
              hint="Besides package registries. One to a line."
              rows={1}
              code
              {...field("hosts")}
            />
            <Select
              label="Risk"
              hint={goal.risk.reasons?.map(sentence).join(" ")}
              options={["low", "moderate", "high", "critical"].map((level) => [level, words(level)])}
              {...field("risk")}
            />
          </Section>
          <Section
            title="Caps"
            note={goal.forecastUsd ? `The planner expects it to cost ${money(goal.forecastUsd)}.` : undefined}
          >
            <CapFields {...field("caps")} />
          </Section>
          <Disclosure summary="Constraints and non-goals" open={!!(filed.constraints || filed.nonGoals)}>
            <Columns>
              <TextArea label="Constraints" hint="One to a line." {...field("constraints")} />
              <TextArea label="Non-goals" hint="One to a line." {...field("nonGoals")} />
            </Columns>
          </Disclosure>
        </div>
      </Form>
    </Body>
  );
}
