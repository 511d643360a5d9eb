import { CircleAlert, CircleCheck, X } from "lucide-react";
import { Problem } from "~/api/client";
import { sentence } from "~/lib/format";
import { signal } from "~/lib/signal";

const shown = signal<string | Error | undefined>(undefined);

/** toast announces a success for a moment, or an error until it is dismissed. */
export function toast(what: string | Error) {
  shown.set(what);
  if (typeof what === "string") setTimeout(() => shown.get() === what && shown.set(undefined), 4000);
}

export function Toasts() {
  const what = shown.use();
  return (
    <div
      role="status"
      data-react-aria-top-layer
      className="pointer-events-none fixed inset-x-4 bottom-[calc(var(--tab-bar)+1rem)] z-50 flex justify-center"
    >
      {what && (
        <div className="flex max-w-md items-start gap-2 rounded-lg border bg-raised px-3 py-2 shadow-pop">
          {typeof what === "string" ? (
            <>
              <CircleCheck className="mt-0.5 text-good" />
              {what}
            </>
          ) : (
            <>
              <CircleAlert className="mt-0.5 text-bad" />
              <p className="min-w-0">
                {sentence(what.message)} {what instanceof Problem && <span className="text-soft">{what.next}</span>}
              </p>
              <button
                type="button"
                aria-label="Dismiss"
                className="pointer-events-auto -m-1 p-1.5"
                onClick={() => shown.set(undefined)}
              >
                <X />
              </button>
            </>
          )}
        </div>
      )}
    </div>
  );
}
