import { api, byId, type Schema, useApi } from "~/api/client";
import { useAction } from "~/api/useAction";
import { Candidates } from "~/costs/Candidates";
import { moment, words } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { List, Row } from "~/ui/List";
import { Disclosure, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { ServerForm } from "./ServerForm";

function Account({ account: { id, provider, running, concurrency, trouble } }: { account: Schema<"AccountState"> }) {
  const retry = useAction(() => api.POST("/accounts/{id}/retry", { ...byId(id), body: {} }));
  return (
    <Row
      title={provider}
      detail={
        trouble &&
        [trouble.message, trouble.until && `It is tried again at ${moment(trouble.until)}.`].filter(Boolean).join(" ")
      }
      meta={
        <>
          <span>
            {running}
            {concurrency && ` of ${concurrency}`} at work
          </span>
          <Badge tone={trouble ? "bad" : "good"}>{trouble ? `${words(trouble.kind)} trouble` : "Available"}</Badge>
        </>
      }
      actions={
        trouble && (
          <Button isPending={retry.isPending} onPress={() => retry.mutate()}>
            Try now
          </Button>
        )
      }
    />
  );
}

export function Routing() {
  return (
    <Loaded query={useApi("get", "/routes")}>
      {({ routes, accounts }) => (
        <>
          <Section title="Routes" note="What a routing policy chooses among. Outcomes correct the estimates.">
            {routes?.length ? (
              <Candidates candidates={routes} />
            ) : (
              <p className="text-soft">There is none yet. A route needs a provider's key and a harness.</p>
            )}
            <Disclosure summary="Change routes and estimates">
              <ServerForm within="routing" />
            </Disclosure>
          </Section>
          {!!accounts?.length && (
            <Section title="Provider accounts">
              <List>
                {accounts.map((account) => (
                  <Account key={account.id} account={account} />
                ))}
              </List>
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}
