import { Navigate } from "@tanstack/react-router";
import { useApi } from "~/api/client";
import { useProject } from "~/shell/project";
import { Loaded } from "~/ui/States";

/** A server that has never run anything starts with its set-up. */
export default function Landing() {
  const project = useProject();
  const runs = useApi("get", "/runs", { params: { query: { limit: 1 } } });
  return (
    <Loaded query={runs}>
      {({ items }) => <Navigate replace to={`/p/${project}/${items?.length ? "overview" : "start"}`} />}
    </Loaded>
  );
}
