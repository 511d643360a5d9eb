import { useMutation } from "@tanstack/react-query";
import { toast } from "~/ui/Toasts";
import { cache } from "./cache";

type Options<Result> = {
  /** Announced on success. */
  done?: string;
  after?: (result: Result) => void;
  /** The caller shows the error itself, as a form does. */
  inline?: boolean;
};

/** useAction changes something on the server, and then reads again all that is on the screen. */
export function useAction<Result, Input = void>(act: (input: Input) => Promise<Result>, options: Options<Result> = {}) {
  return useMutation({
    mutationFn: act,
    onSuccess: async (result) => {
      await cache.invalidateQueries({ predicate: (query) => !query.meta?.costly });
      if (options.done) toast(options.done);
      options.after?.(result);
    },
    onError: (error) => options.inline || toast(error),
  });
}
