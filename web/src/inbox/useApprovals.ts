import { useGoals } from "~/goals/useGoals";
import { useInbox } from "./useInbox";

/** useApprovals lists the goals that wait for approval with no inbox item. They are decisions too, so the inbox shows them. */
export function useApprovals() {
  const asked = useInbox("open").data;
  return (useGoals({ status: "awaiting-approval" }).data ?? []).filter(
    (goal) => !asked?.some((item) => item.goalId === goal.id),
  );
}
