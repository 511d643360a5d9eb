import type { Schema } from "~/api/client";
import { words } from "~/lib/format";
import { Facts, Section } from "~/ui/Page";

export function Route({ run, attempt }: { run: Schema<"RunDetail">; attempt?: Schema<"Attempt"> }) {
  const route = attempt?.route ?? run.route;
  return (
    <Section title="Route">
      <Facts
        facts={{
          Harness: route.backend,
          Command: route.command && <code className="code line-clamp-3">{route.command}</code>,
          Model: route.model,
          Provider: route.provider,
          Target: route.target,
          "Chosen by": words(route.policy),
        }}
      />
    </Section>
  );
}
