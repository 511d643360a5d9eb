/** subjectOf is the address of the goal or task that something belongs to. */
export const subjectOf = ({ goalId, taskId }: { goalId?: string; taskId?: string }) =>
  goalId ? `/goals/${goalId}` : `/tasks/${taskId}`;
