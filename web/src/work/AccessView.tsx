import { useQuery } from "@tanstack/react-query";
import { ShieldX } from "lucide-react";
import { Grants } from "~/agents/Grants";
import { api } from "~/api/client";
import { usePages } from "~/api/usePages";
import { count, words } from "~/lib/format";
import { useQueryParam } from "~/lib/url";
import { readEvents } from "~/log/events";
import { Badge } from "~/ui/Badge";
import { Select } from "~/ui/Fields";
import { List, Row } from "~/ui/List";
import { Body, Section } from "~/ui/Page";
import { Loaded, More, Nothing } from "~/ui/States";
import { Ago } from "~/ui/Text";
import { Route } from "./Route";
import { nameOf, type Work } from "./work";

function Refusals({ id }: { id: string }) {
  const refusals = useQuery({
    queryKey: ["get", "/runs/refusals", id],
    meta: { run: id },
    queryFn: () => readEvents(id, { type: ["refused"], limit: 1000, tail: true }),
  });
  return (
    <Section title="Blocked" note="Hosts and tools that an agent asked for, and was refused.">
      <Loaded query={refusals}>
        {({ items }) =>
          items?.length ? (
            <List>
              {[...Map.groupBy(items, (event) => event.text)].map(([text, events]) => (
                <Row
                  key={text}
                  wrap
                  icon={<ShieldX className="text-warn" />}
                  title={text}
                  meta={count(events.length, "time")}
                />
              ))}
            </List>
          ) : (
            <Nothing>Nothing was blocked.</Nothing>
          )
        }
      </Loaded>
    </Section>
  );
}

function Calls({ id }: { id: string }) {
  const calls = usePages("/runs/calls", { id }, (cursor) =>
    api.GET("/runs/{id}/calls", { params: { path: { id }, query: { cursor } } }),
  );
  if (!calls.data?.length) return null;
  return (
    <Section title="Calls to outside tools">
      <List>
        {calls.data.map((call) => (
          <Row
            key={call.id}
            title={`${call.server}/${call.tool}`}
            detail={call.result}
            meta={
              <>
                <span>{words(call.class)}</span>
                <Badge tone={call.isError ? "bad" : "plain"}>{call.isError ? "Failed" : words(call.status)}</Badge>
                <Ago at={call.sentAt} />
              </>
            }
          />
        ))}
      </List>
      <More query={calls} />
    </Section>
  );
}

export default function AccessView({ work: { run, standing } }: { work: Work }) {
  const attempts = (run.attempts ?? []).filter((attempt) => attempt.manifest);
  const [chosen, choose] = useQueryParam("attempt", attempts.findLast(({ kind }) => kind === "agent")?.id);
  const attempt = attempts.find(({ id }) => id === chosen);
  return (
    <Body narrow>
      {attempts.length > 1 && (
        <Select
          label="Attempt"
          hideLabel
          className="max-w-xs"
          options={attempts.map((a) => [a.id, nameOf(a)])}
          value={chosen}
          onChange={choose}
        />
      )}
      {(attempt?.kind ?? "agent") === "agent" && <Route run={run} attempt={attempt} />}
      <Section title="Manifest" note="All that the agent can reach. Anything else is unreachable.">
        <Grants manifest={attempt?.manifest ?? standing.manifest} />
      </Section>
      <Refusals id={run.id} />
      <Calls id={run.id} />
    </Body>
  );
}
