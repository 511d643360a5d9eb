import { useQuery } from "@tanstack/react-query";
import { Brain, Check, Folder, GitBranch, Globe, Inbox, KeyRound, type LucideIcon, Users, Wrench } from "lucide-react";
import { api, bodyOf, type Schema } from "~/api/client";
import { sentence } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { List, Row } from "~/ui/List";
import { Loaded } from "~/ui/States";
import { Ticked } from "~/ui/Text";

const icons: Record<string, LucideIcon> = {
  model: Brain,
  repo: GitBranch,
  host: Globe,
  forward: Globe,
  registry: Globe,
  secret: KeyRound,
  tool: Wrench,
  folder: Folder,
  inbox: Inbox,
  collaborator: Users,
};

/** Grants says in plain words what a manifest allows. */
export function Grants({ manifest }: { manifest: Schema<"Manifest"> }) {
  const explained = useQuery({
    queryKey: ["post", "/grants/explain", manifest],
    queryFn: () => bodyOf(api.POST("/grants/explain", { body: manifest })),
    staleTime: Number.POSITIVE_INFINITY,
  });
  return (
    <Loaded query={explained}>
      {({ items }) => (
        <List>
          {items?.map(({ kind, text, why, absent, withheld, risky }) => {
            const Icon = icons[kind.split(".")[0] ?? ""] ?? Check;
            return (
              <Row
                key={text}
                wrap
                icon={<Icon className={risky && !withheld ? "text-warn" : ""} />}
                title={
                  <span title={why} className={absent || withheld ? "text-soft" : ""}>
                    <Ticked>{sentence(text)}</Ticked>
                  </span>
                }
                meta={withheld ? <Badge>Withheld</Badge> : risky && <Badge tone="warn">Sensitive</Badge>}
              />
            );
          })}
          {!items?.length && <Row wrap title="Nothing." />}
        </List>
      )}
    </Loaded>
  );
}
