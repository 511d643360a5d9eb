import {
  Ban,
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleHelp,
  CircleMinus,
  CirclePause,
  CircleX,
  Contrast,
  type LucideIcon,
  OctagonX,
} from "lucide-react";
import { words } from "~/lib/format";
import { Badge } from "./Badge";
import { cx, inkOf, type Tone } from "./tone";

/** The statuses of runs, tasks, attempts, criteria and targets. Each differs in shape as well as in colour. */
const looks: Record<string, [LucideIcon, Tone, string?]> = {
  draft: [CircleDashed, "plain", "Drafting"],
  "awaiting-approval": [CircleDot, "warn", "Needs approval"],
  active: [Contrast, "accent", "Working"],
  blocked: [CircleAlert, "warn", "Needs you"],
  paused: [CirclePause, "plain"],
  stopped: [OctagonX, "bad"],
  completed: [CircleCheck, "good"],
  cancelled: [Ban, "plain"],
  todo: [Circle, "plain", "To do"],
  doing: [Contrast, "accent"],
  review: [CircleDot, "warn"],
  done: [CircleCheck, "good"],
  dropped: [Ban, "plain"],
  queued: [CircleDashed, "plain"],
  running: [Contrast, "accent"],
  pending: [CircleDashed, "plain"],
  passed: [CircleCheck, "good"],
  failed: [CircleX, "bad"],
  inconclusive: [CircleHelp, "warn"],
  waived: [CircleMinus, "warn"],
  ready: [CircleCheck, "good"],
  broken: [CircleX, "bad"],
  draining: [CirclePause, "warn"],
  offline: [CircleDashed, "warn"],
  disabled: [Ban, "plain"],
};

export function lookOf(status: string) {
  const [icon, tone, label] = looks[status] ?? [Circle, "plain"];
  return { icon, tone, label: label ?? words(status) };
}

export function StatusIcon({ status, className }: { status: string; className?: string }) {
  const { icon: Icon, tone, label } = lookOf(status);
  return <Icon role="img" aria-label={label} className={cx(inkOf[tone], className)} />;
}

export function StatusBadge({ status }: { status: string }) {
  const { icon, tone, label } = lookOf(status);
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}

const levelTones: Record<string, Tone> = { moderate: "accent", high: "warn", critical: "bad" };

/** LevelBadge shows a risk, a severity or an impact. */
export const LevelBadge = ({ level, of }: { level: string; of?: string }) => (
  <Badge tone={levelTones[level]}>{[words(level), of].filter(Boolean).join(" ")}</Badge>
);
