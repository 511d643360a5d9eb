import type { ReactNode } from "react";
import { api, inProject, useApi } from "~/api/client";
import { sentence } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { ProviderKey } from "~/settings/Providers";
import { useProject } from "~/shell/project";
import { LinkButton } from "~/ui/Button";
import { TextField } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { List } from "~/ui/List";
import { Body, Page } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { StatusIcon } from "~/ui/Status";
import { Ticked } from "~/ui/Text";

type Props = { project: string };

function AddRepo({ project }: Props) {
  const { values, field } = useDraft({ url: "", token: "" });
  const add = async () => {
    const credential = values.token ? "git-token" : undefined;
    if (credential)
      await api.PUT("/projects/{project}/secrets/{name}", {
        params: { path: { project, name: credential } },
        body: { value: values.token, purpose: "repo" },
      });
    await api.POST("/projects/{project}/repos", { ...inProject(project), body: { url: values.url, credential } });
  };
  return (
    <Form submit="Add repository" action={add}>
      <TextField
        label="Path or URL"
        hint="A path on the server's machine, or a git URL."
        placeholder="/home/me/app"
        required
        code
        {...field("url")}
      />
      {values.url.startsWith("https:") && (
        <TextField
          label="Access token"
          hint="For a private repository. It is kept as the secret git-token, which no agent sees."
          type="password"
          {...field("token")}
        />
      )}
    </Form>
  );
}

const harnesses: Record<string, [backend: string, title: string]> = {
  openai: ["codex", "Codex"],
  xai: ["grok", "Grok"],
  anthropic: ["claude-code", "Claude Code"],
};

/** InstallHarness offers the harness of the first provider that has a key. */
function InstallHarness() {
  const provider =
    useApi("get", "/settings/providers").data?.items?.find(({ source }) => source !== "none")?.name ?? "anthropic";
  const [backend, title] = harnesses[provider] ?? ["opencode", "opencode"];
  return (
    <Form submit={`Install ${title}`} action={() => api.POST("/server/harness", { params: { query: { backend } } })}>
      <p className="text-soft">
        This downloads its tested release, which is under its maker's own terms. It can take a minute.
      </p>
    </Form>
  );
}

const steps: Record<string, { title: string; Step?: (props: Props) => ReactNode }> = {
  provider: { title: "Connect a model provider", Step: () => <ProviderKey /> },
  harness: {
    title: "Install a harness",
    Step: InstallHarness,
  },
  sandbox: { title: "Check the sandbox" },
  repository: { title: "Add a repository", Step: AddRepo },
  goal: {
    title: "State your first goal",
    Step: ({ project }) => (
      <LinkButton look="primary" href={`/p/${project}/goals/new`}>
        New goal
      </LinkButton>
    ),
  },
};

export default function StartScreen() {
  const project = useProject();
  const setup = useApi("get", "/setup", { params: { query: { project } } });
  const current = setup.data?.steps?.find((step) => !step.ok);
  return (
    <Page title="Get started">
      <Body narrow>
        <div className="space-y-1 md:pt-6">
          <h2 className="font-semibold text-xl tracking-tight">From nothing to a proven branch</h2>
          <p className="text-soft">
            Agents work in a sandbox that holds no keys, under a budget that they cannot pass.
          </p>
        </div>
        <Loaded query={setup}>
          {(setup) => (
            <List>
              {setup.steps?.map((step) => {
                const { title = step.name, Step } = steps[step.name] ?? {};
                return (
                  <li key={step.name} aria-current={step === current ? "step" : undefined} className="flex gap-3 p-4">
                    <StatusIcon status={step.ok ? "done" : "todo"} className="mt-0.5" />
                    <div className="min-w-0 flex-1 space-y-3">
                      <div>
                        <h3 className="font-medium">{title}</h3>
                        <p className="text-soft">
                          <Ticked>
                            {[
                              step.ok && step.name === "repository" ? step.detail : sentence(step.detail),
                              !Step && step.next,
                            ]
                              .filter(Boolean)
                              .join(" ")}
                          </Ticked>
                        </p>
                      </div>
                      {(step === current || (!current && step.name === "goal")) && Step && <Step project={project} />}
                    </div>
                  </li>
                );
              })}
            </List>
          )}
        </Loaded>
      </Body>
    </Page>
  );
}
