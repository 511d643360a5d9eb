import type { Schema } from "~/api/client";
import { Candidates } from "~/costs/Candidates";
import { sentence, words } from "~/lib/format";
import { Facts, Section } from "~/ui/Page";

export function Route({ run, attempt }: { run: Schema<"RunDetail">; attempt?: Schema<"Attempt"> }) {
  const route = attempt?.route ?? run.route;
  return (
    <Section title="Route" note={attempt?.routing && sentence(attempt.routing.reason)}>
      <Facts
        facts={{
          Harness: route.backend,
          Command: route.command && <code className="code line-clamp-3">{route.command}</code>,
          Model: route.model,
          Provider: route.providerName ?? route.provider,
          Subscription: route.subscription && `${route.subscription}, which enters the sandbox`,
          Target: route.target,
          Policy: words(attempt?.routing?.policy ?? route.policy),
        }}
      />
      {(attempt?.routing?.candidates?.length ?? 0) > 1 && (
        <Candidates candidates={attempt?.routing?.candidates ?? []} />
      )}
    </Section>
  );
}
