import { Box, Plus, Server } from "lucide-react";
import { api, bodyOf, type Schema, useApi } from "~/api/client";
import { useUses } from "~/config/useSection";
import { count, dotted, money, sentence } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { useProject } from "~/shell/project";
import { Badge } from "~/ui/Badge";
import { Button, Copyable } from "~/ui/Button";
import { Dialog, FormDialog, openDialog } from "~/ui/Dialog";
import { TextField } from "~/ui/Fields";
import { Link } from "~/ui/Link";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";
import { Loaded, Nothing } from "~/ui/States";
import { StatusBadge } from "~/ui/Status";
import { Ago, NextStep } from "~/ui/Text";
import { ServerForm } from "./ServerForm";

type Target = Schema<"TargetStatus">;

function NewWorker() {
  const { values, field } = useDraft({ worker: "" });
  const address = useApi("get", "/session").data?.publicUrl || location.origin;
  const show = (token: string) =>
    openDialog(
      <Dialog
        title="Start the worker"
        note="Run this on its machine. The token is not shown again."
        dismissable={false}
      >
        <Copyable wrap label="the command" text={`AGENTOS_TOKEN=${token} agentos worker ${address}`} />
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

function TargetRow({ target, agents }: { target: Target; agents?: string[] | null }) {
  const { name, state, detail, next, running, capacity, labels, region, tools, pricePerHourUsd, seenAt } = target;
  const offers = dotted(
    region,
    tools?.join(", "),
    pricePerHourUsd && `${money(pricePerHourUsd)} an hour`,
    agents?.length && `Used by ${count(agents.length, "agent")}`,
  );
  return (
    <Row
      wrap
      icon={target.kind === "worker" ? <Server /> : <Box />}
      title={
        <span className="flex flex-wrap items-center gap-1.5">
          <span className="font-medium">{name}</span>
          {labels?.map((label) => (
            <Badge key={label}>{label}</Badge>
          ))}
        </span>
      }
      detail={
        <>
          <p>
            <NextStep>{`${sentence(detail)} ${next ?? ""}`}</NextStep>
          </p>
          {offers && <p className="text-xs">{offers}</p>}
        </>
      }
      meta={
        <>
          {state === "offline" ? (
            seenAt && (
              <span>
                Last seen <Ago at={seenAt} />
              </span>
            )
          ) : (
            <span>{capacity ? `${running} of ${capacity}` : running} running</span>
          )}
          <StatusBadge status={state} />
        </>
      }
    />
  );
}

function Rows({ targets }: { targets: Target[] }) {
  const uses = useUses()?.targets;
  return (
    <List>
      {targets.map((target) => (
        <TargetRow key={target.name} target={target} agents={uses?.[target.name]} />
      ))}
    </List>
  );
}

export function Targets() {
  const project = useProject();
  const targets = useApi("get", "/settings/execution-targets");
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
        note={
          <>
            Other machines that take work. To remove one,{" "}
            <Link className="link" href={`/p/${project}/settings/tokens`}>
              revoke its token
            </Link>
            .
          </>
        }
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
