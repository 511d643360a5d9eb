import type { KeyboardEvent, ReactNode } from "react";
import { useAction } from "~/api/useAction";
import { Button } from "./Button";
import { Failure } from "./Notice";
import { cx } from "./tone";

export type FormProps<Result> = {
  /** The label of its button. */
  submit: string;
  action: () => Promise<Result>;
  done?: string;
  after?: (result: Result) => void;
  danger?: boolean;
  disabled?: boolean;
  /** While this is false, as before the first edit, its buttons are not shown. */
  quietUntil?: boolean;
  /** More buttons, before its own. */
  secondary?: ReactNode;
  /** Keeps the buttons in view below a long form. */
  sticky?: boolean;
  children?: ReactNode;
};

export function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>) {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.requestSubmit();
}

/** Form runs one action at a time, and shows a refusal beside its button with all that was typed intact. */
export function Form<Result>({
  submit,
  action,
  done,
  after,
  danger,
  disabled,
  quietUntil = true,
  secondary,
  sticky,
  children,
}: FormProps<Result>) {
  const sending = useAction(action, { done, after, inline: true });
  return (
    <form
      className="flex flex-col gap-4"
      onKeyDown={submitOnModEnter}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!sending.isPending && !disabled && quietUntil) sending.mutate();
      }}
    >
      {children}
      <div
        hidden={!quietUntil}
        className={cx("space-y-3", sticky && "sticky bottom-(--tab-bar) z-10 -mx-1 border-t bg-page px-1 py-3")}
      >
        <Failure error={sending.error} />
        <div className="flex flex-wrap items-center justify-end gap-2">
          {secondary}
          <Button
            type="submit"
            look={danger ? "danger" : "primary"}
            isPending={sending.isPending}
            isDisabled={disabled}
            className="max-md:h-10 max-md:flex-1"
          >
            {submit}
          </Button>
        </div>
      </div>
    </form>
  );
}
