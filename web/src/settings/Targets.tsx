import { Plus } from "lucide-react";
import { api, bodyOf, type Schema, useApi } from "~/api/client";
import { UsedBy } from "~/config/Entries";
import { useUses } from "~/config/useSection";
import { dotted, moment, money, sentence } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Button, Copyable } from "~/ui/Button";
import { Dialog, FormDialog, openDialog } from "~/ui/Dialog";
import { TextField } from "~/ui/Fields";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";
import { Loaded, Nothing } from "~/ui/States";
import { StatusIcon } from "~/ui/Status";
import { Ticked } from "~/ui/Text";
import { ServerForm } from "./ServerForm";

type Target = Schema<"TargetStatus">;

function NewWorker() {
  const { values, field } = useDraft({ worker: "" });
  const show = (token: string) =>
    openDialog(
      <Dialog
        title="Start the worker"
        note="Run this on its machine. The token is not shown again."
        dismissable={false}
      >
        <Copyable label="the command" text={`AGENTOS_WORKER_TOKEN=${token} agentos worker ${location.origin}`} />
      </Dialog>,
    );
  return (
    <FormDialog
      title="New worker"
      submit="Create its token"
      action={() => bodyOf(api.POST("/tokens", { body: values }))}
      after={({ token }) => show(token)}
    >
      <TextField label="Name" hint="Lower-case letters, digits and dashes." required autoFocus {...field("worker")} />
    </FormDialog>
  );
}

function about({ state, running, capacity, labels, region, tools, pricePerHourUsd, seenAt }: Target) {
  return dotted(
    state,
    capacity ? `${running} of ${capacity} running` : `${running} running`,
    region,
    labels?.join(", "),
    tools?.join(", "),
    pricePerHourUsd && `${money(pricePerHourUsd)} an hour`,
    state === "offline" && seenAt && `last seen ${moment(seenAt)}`,
  );
}

function Rows({ targets }: { targets: Target[] }) {
  const uses = useUses()?.targets;
  return (
    <List>
      {targets.map((target) => {
        const agents = uses?.[target.name];
        return (
          <Row
            key={target.name}
            wrap
            icon={<StatusIcon status={target.state} />}
            title={target.name}
            detail={
              <>
                <span className="block">{about(target)}</span>
                <Ticked>{`${sentence(target.detail)} ${target.next ?? ""}`}</Ticked>
              </>
            }
            meta={agents && <UsedBy agents={agents} />}
          />
        );
      })}
    </List>
  );
}

export function Targets() {
  const targets = useApi("get", "/settings/targets");
  const add = (
    <Button look="primary" icon={Plus} aria-label="New worker" onPress={() => openDialog(<NewWorker />)}>
      New
    </Button>
  );
  return (
    <>
      <Section title="Targets" note="Where sandboxes run.">
        <Loaded query={targets}>
          {({ items }) => <Rows targets={items?.filter(({ kind }) => kind !== "worker") ?? []} />}
        </Loaded>
      </Section>
      <Section
        title="Workers"
        note="Other machines that take work. Revoke a worker's token to remove it."
        actions={add}
      >
        <Loaded query={targets}>
          {({ items }) => {
            const workers = items?.filter(({ kind }) => kind === "worker") ?? [];
            return workers.length ? <Rows targets={workers} /> : <Nothing>No worker yet.</Nothing>;
          }}
        </Loaded>
      </Section>
      <Section title="Limits of each sandbox">
        <ServerForm within="sandbox" />
      </Section>
    </>
  );
}
