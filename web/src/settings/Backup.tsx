import { Download } from "lucide-react";
import { base, useApi } from "~/api/client";
import { Copyable, LinkButton } from "~/ui/Button";
import { Notice } from "~/ui/Notice";
import { Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { Ticked } from "~/ui/Text";

export function Backup() {
  const download = (
    <LinkButton look="primary" icon={Download} download href={`${base}/backup`}>
      Download
    </LinkButton>
  );
  return (
    <Section
      title="Backup"
      note="One file with all projects, runs, files, commits, secrets and settings. Work goes on while it is made."
      actions={download}
    >
      <Loaded query={useApi("get", "/backup/key")}>
        {({ where }) => (
          <Notice tone="warn" title="Keep a copy of the key on another machine">
            <p>A backup's secrets and commits are sealed, and the key is not in it. It is on the server:</p>
            <Copyable label="where the key is" text={where} />
          </Notice>
        )}
      </Loaded>
      <p className="text-soft">
        <Ticked>
          {"Check a download with `agentos backup verify FILE`, and bring it back with `agentos restore FILE`."}
        </Ticked>
      </p>
    </Section>
  );
}
