import { useQuery } from "@tanstack/react-query";
import {
  BookMarked,
  Brain,
  Check,
  Folder,
  GitBranch,
  Globe,
  Inbox,
  KeyRound,
  type LucideIcon,
  Users,
  Wrench,
} from "lucide-react";
import { api, bodyOf, type Schema } from "~/api/client";
import { sentence } from "~/lib/format";
import { Badge } from "~/ui/Badge";
import { Loaded } from "~/ui/States";
import { Ticked } from "~/ui/Text";
import { cx } from "~/ui/tone";

const icons: Record<string, LucideIcon> = {
  model: Brain,
  repo: GitBranch,
  host: Globe,
  forward: Globe,
  registry: Globe,
  web: Globe,
  secret: KeyRound,
  tool: Wrench,
  folder: Folder,
  inbox: Inbox,
  collaborator: Users,
  memory: BookMarked,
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
        <ul className="space-y-1.5 rounded-lg border bg-raised p-3">
          {items
            ?.toSorted((a, b) => Number(!!a.absent) - Number(!!b.absent))
            .map(({ kind, text, why, absent, withheld, risky }) => {
              const Icon = icons[kind.split(".")[0] ?? ""] ?? Check;
              return (
                <li key={text} title={why} className={cx("flex gap-2.5", (absent || withheld) && "text-soft")}>
                  <Icon
                    className={cx("mt-0.5", absent || withheld ? "opacity-50" : risky ? "text-warn" : "text-accent")}
                  />
                  <span className="wrap-anywhere flex-1">
                    <Ticked>{sentence(text)}</Ticked>
                  </span>
                  {withheld ? <Badge>Withheld</Badge> : risky && <Badge tone="warn">Sensitive</Badge>}
                </li>
              );
            })}
        </ul>
      )}
    </Loaded>
  );
}
