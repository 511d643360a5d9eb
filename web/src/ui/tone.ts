export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

export const inkOf: Record<Tone, string> = {
  plain: "text-soft",
  accent: "text-accent",
  good: "text-good",
  warn: "text-warn",
  bad: "text-bad",
};

export const tintOf: Record<Tone, string> = {
  plain: "bg-hover",
  accent: "bg-accent-tint",
  good: "bg-good-tint",
  warn: "bg-warn-tint",
  bad: "bg-bad-tint",
};

export const cx = (...names: (string | false | null | undefined)[]) => names.filter(Boolean).join(" ");
