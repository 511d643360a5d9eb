import { api, bodyOf, byId } from "~/api/client";
import { lines } from "~/lib/format";
import { useGo } from "~/lib/url";
import { useDraft } from "~/lib/useDraft";
import { FormDialog } from "~/ui/Dialog";
import { TextArea } from "~/ui/Fields";
import { ChecksField } from "./ChecksField";

export function FollowUp({ goal }: { goal: string }) {
  const go = useGo();
  const { values, field } = useDraft({ objective: "", checks: "" });
  const body = { objective: values.objective, checks: lines(values.checks) };
  return (
    <FormDialog
      title="Follow up"
      note="Starts a new goal on this one's work, with the same bounds and a fresh budget."
      submit="Start goal"
      action={() => bodyOf(api.POST("/goals/{id}/follow-up", { ...byId(goal), body }))}
      after={({ id }) => go(`/goals/${id}`)}
    >
      <TextArea label="Outcome" required autoFocus {...field("objective")} />
      <ChecksField {...field("checks")} />
    </FormDialog>
  );
}
