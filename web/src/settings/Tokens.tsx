import { KeySquare, Plus, Trash2 } from "lucide-react";
import { api, bodyOf, byId, useApi } from "~/api/client";
import { dotted, moment } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Button, Copyable } from "~/ui/Button";
import { Dialog, FormDialog, openDialog } from "~/ui/Dialog";
import { Select, TextField } from "~/ui/Fields";
import { List, Row } from "~/ui/List";
import { Section } from "~/ui/Page";
import { Loaded, Nothing } from "~/ui/States";
import { Ago } from "~/ui/Text";

function NewToken() {
  const { values, field } = useDraft({ name: "", expiresIn: "2160h" });
  const show = (token: string) =>
    openDialog(
      <Dialog title="Your new token" note="Copy it now. It is not shown again." dismissable={false}>
        <Copyable label="the token" text={token} />
      </Dialog>,
    );
  const body = { name: values.name, expiresIn: values.expiresIn || undefined };
  return (
    <FormDialog
      title="New token"
      submit="Create token"
      action={() => bodyOf(api.POST("/tokens", { body }))}
      after={({ token }) => show(token)}
    >
      <TextField label="Name" hint="Shown beside what is done with it." required autoFocus {...field("name")} />
      <Select
        label="Expires"
        options={[
          ["720h", "In 30 days"],
          ["2160h", "In 90 days"],
          ["8760h", "In a year"],
          ["", "Never"],
        ]}
        {...field("expiresIn")}
      />
    </FormDialog>
  );
}

export function Tokens() {
  const revoke = (id: string, name: string) =>
    openDialog(
      <FormDialog
        danger
        title={`Revoke ${name}?`}
        submit="Revoke"
        action={() => api.DELETE("/tokens/{id}", byId(id))}
      />,
    );
  const add = (
    <Button look="primary" icon={Plus} aria-label="New token" onPress={() => openDialog(<NewToken />)}>
      New
    </Button>
  );
  return (
    <Section
      title="API tokens"
      note="For scripts, and for the CLI on another machine. Each has all of your rights, unless it says what it is for."
      actions={add}
    >
      <Loaded query={useApi("get", "/tokens")}>
        {({ items }) =>
          items?.length ? (
            <List>
              {items.map(({ id, name, createdAt, expiresAt, worker, metrics }) => (
                <Row
                  key={id}
                  icon={<KeySquare />}
                  title={name}
                  detail={dotted(
                    worker && `For the worker ${worker}`,
                    metrics && "For metrics",
                    expiresAt ? `Expires ${moment(expiresAt)}` : "Never expires",
                  )}
                  meta={<Ago at={createdAt} />}
                  actions={
                    <Button look="quiet" icon={Trash2} aria-label={`Revoke ${name}`} onPress={() => revoke(id, name)} />
                  }
                />
              ))}
            </List>
          ) : (
            <Nothing>No token yet.</Nothing>
          )
        }
      </Loaded>
    </Section>
  );
}
