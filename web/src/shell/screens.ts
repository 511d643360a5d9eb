import {
  Activity,
  BookMarked,
  Bot,
  Coins,
  FolderOpen,
  House,
  Inbox,
  type LucideIcon,
  Play,
  Settings,
  SquareKanban,
  Target,
  WandSparkles,
} from "lucide-react";
import type { FunctionComponent } from "react";

export type Place = {
  label: string;
  icon: LucideIcon;
  /** Pressed after g. */
  key: string;
  group: "home" | "Work" | "Project";
  /** It has a tab at the bottom of a phone's screen. */
  tab?: boolean;
};

type Screen = {
  /** `$name` is a part of the address, `{-$name}` an optional one, and `$` all the rest. */
  path: string;
  load: () => Promise<{ default: FunctionComponent }>;
  /** Puts it in the sidebar and the command palette. */
  place?: Place;
};

/** Every screen behind the sign-in. Each is loaded when it is first shown. */
export const screens: Screen[] = [
  { path: "/", load: () => import("~/overview/Landing") },
  {
    path: "/p/$project/overview",
    load: () => import("~/overview/OverviewScreen"),
    place: { label: "Overview", icon: House, key: "o", group: "home" },
  },
  {
    path: "/inbox/{-$item}",
    load: () => import("~/inbox/InboxScreen"),
    place: { label: "Inbox", icon: Inbox, key: "i", group: "home", tab: true },
  },
  {
    path: "/p/$project/goals",
    load: () => import("~/goals/GoalsScreen"),
    place: { label: "Goals", icon: Target, key: "l", group: "Work", tab: true },
  },
  {
    path: "/p/$project/board",
    load: () => import("~/board/BoardScreen"),
    place: { label: "Board", icon: SquareKanban, key: "b", group: "Work", tab: true },
  },
  {
    path: "/p/$project/runs",
    load: () => import("~/runs/RunsScreen"),
    place: { label: "Runs", icon: Play, key: "r", group: "Work", tab: true },
  },
  {
    path: "/p/$project/activity",
    load: () => import("~/runs/ActivityScreen"),
    place: { label: "Activity", icon: Activity, key: "v", group: "Work" },
  },
  {
    path: "/p/$project/costs",
    load: () => import("~/costs/CostsScreen"),
    place: { label: "Costs", icon: Coins, key: "c", group: "Work" },
  },
  {
    path: "/p/$project/agents",
    load: () => import("~/agents/AgentsScreen"),
    place: { label: "Agents", icon: Bot, key: "a", group: "Project" },
  },
  {
    path: "/p/$project/skills",
    load: () => import("~/agents/SkillsScreen"),
    place: { label: "Skills", icon: WandSparkles, key: "k", group: "Project" },
  },
  {
    path: "/p/$project/memory/{-$tab}",
    load: () => import("~/memory/MemoryScreen"),
    place: { label: "Memory", icon: BookMarked, key: "m", group: "Project" },
  },
  {
    path: "/p/$project/files",
    load: () => import("~/files/FilesScreen"),
    place: { label: "Files", icon: FolderOpen, key: "f", group: "Project" },
  },
  {
    path: "/p/$project/settings/{-$section}",
    load: () => import("~/settings/SettingsScreen"),
    place: { label: "Settings", icon: Settings, key: "s", group: "Project" },
  },
  { path: "/p/$project/start", load: () => import("~/overview/StartScreen") },
  { path: "/p/$project/goals/new", load: () => import("~/goals/NewGoalScreen") },
  { path: "/p/$project/agents/$name/{-$tab}", load: () => import("~/agents/AgentScreen") },
  { path: "/goals/$id/{-$tab}", load: () => import("~/goals/GoalScreen") },
  { path: "/tasks/$id/{-$tab}", load: () => import("~/board/TaskScreen") },
  { path: "/proposals/$id", load: () => import("~/memory/ProposalScreen") },
  { path: "/runs/$id/{-$tab}", load: () => import("~/runs/RunScreen") },
];

export const placesIn = (project: string) =>
  screens.flatMap(({ path, place }) =>
    place ? [{ ...place, href: path.replace("$project", project).replace(/\/\{.*/, "") }] : [],
  );
