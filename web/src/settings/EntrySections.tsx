import { Plug } from "lucide-react";
import type { ComponentProps } from "react";
import { api, bodyOf, named, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { Entries, NewEntry, UsedBy } from "~/config/Entries";
import * as kinds from "~/config/kinds";
import { useUses } from "~/config/useSection";
import { count } from "~/lib/format";
import { RoutineDetails, RoutineState } from "~/routines/RoutineDetails";
import { useProject } from "~/shell/project";
import { Button, LinkButton } from "~/ui/Button";
import { List, Row } from "~/ui/List";
import { Failure } from "~/ui/Notice";
import { Disclosure, Section } from "~/ui/Page";

function EntrySection({ title, ...props }: { title: string } & ComponentProps<typeof Entries>) {
  return (
    <Section title={title} note={props.kind.about} actions={<NewEntry kind={props.kind} />}>
      <Entries {...props} />
    </Section>
  );
}

type Named = { name: string };

function Connection({ name }: Named) {
  const project = useProject();
  const connect = useAction(() => bodyOf(api.GET("/projects/{project}/mcp/{name}/tools", named(project, name))), {
    inline: true,
  });
  const tools = connect.data?.items;
  return (
    <>
      <Button icon={Plug} isPending={connect.isPending} onPress={() => connect.mutate()}>
        Test the connection
      </Button>
      <Failure error={connect.error} />
      {tools && (
        <Disclosure open summary={`Connected: ${count(tools.length, "tool")}`}>
          <List>
            {tools.map((tool) => (
              <Row key={tool.name} title={tool.name} detail={tool.description} />
            ))}
          </List>
        </Disclosure>
      )}
    </>
  );
}

const UseTemplate = ({ name }: Named) => (
  <LinkButton href={`/p/${useProject()}/board?new=task&template=${name}`}>Start from this template</LinkButton>
);
const Trigger = ({ name }: Named) => <RoutineDetails project={useProject()} kind="triggers" name={name} />;
const TriggerState = ({ name }: Named) => <RoutineState project={useProject()} kind="triggers" name={name} />;
const Automation = ({ name }: Named) => <RoutineDetails project={useProject()} kind="automations" name={name} />;
const AutomationState = ({ name }: Named) => <RoutineState project={useProject()} kind="automations" name={name} />;

export const Repositories = () => <EntrySection title="Repositories" kind={kinds.repos} />;
export const Criteria = () => <EntrySection title="Standing criteria" kind={kinds.criteria} />;
export const McpServers = () => <EntrySection title="MCP servers" kind={kinds.mcp} Details={Connection} />;
export const Environments = () => <EntrySection title="Environments" kind={kinds.environments} />;
export const Triggers = () => (
  <EntrySection title="Triggers" kind={kinds.triggers} Details={Trigger} State={TriggerState} />
);
export const Automations = () => (
  <EntrySection title="Automations" kind={kinds.automations} Details={Automation} State={AutomationState} />
);

export const Templates = () => (
  <>
    <EntrySection title="Templates" kind={kinds.templates} Details={UseTemplate} />
    <EntrySection title="Goal templates" kind={kinds.goalTemplates} />
  </>
);

export function Capabilities() {
  const builtIn = useApi("get", "/capabilities").data?.items ?? [];
  const uses = useUses();
  return (
    <>
      <EntrySection title="This project's capabilities" kind={kinds.capabilities} />
      <Section title="Built in">
        <List>
          {builtIn.map(({ name, description }) => (
            <Row key={name} title={name} detail={description} meta={<UsedBy agents={uses?.capabilities?.[name]} />} />
          ))}
        </List>
      </Section>
    </>
  );
}
