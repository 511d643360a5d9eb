import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, type Schema, useApi } from "~/api/client";
import { UsedBy } from "~/config/Entries";
import { useUses } from "~/config/useSection";
import { HintsContext, ValueField } from "~/config/ValueField";
import { money } from "~/lib/format";
import { useDraft } from "~/lib/useDraft";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { closeDialog, Dialog, FormDialog, openDialog } from "~/ui/Dialog";
import { Select, TextField } from "~/ui/Fields";
import { Form } from "~/ui/Form";
import { List, Row, Table } from "~/ui/List";
import { Disclosure, Section } from "~/ui/Page";
import { Loaded } from "~/ui/States";
import { mergePatch, patchSettings, ServerForm, useApiShape } from "./ServerForm";

const useProviders = () => useApi("get", "/settings/providers");

/** ProviderKey stores the key of one provider or, given none, of the one that is chosen. */
export function ProviderKey({ name }: { name?: string }) {
  const providers = useProviders().data?.items ?? [];
  const { values, field } = useDraft({ name: name ?? "anthropic", key: "", baseUrl: "" });
  const save = () =>
    api.PUT("/settings/providers/{name}", {
      params: { path: { name: values.name } },
      body: { key: values.key.trim(), baseUrl: values.baseUrl },
    });
  return (
    <Form submit="Save key" action={save} done="Key saved" after={closeDialog}>
      {!name && <Select label="Provider" options={providers.map((provider) => provider.name)} {...field("name")} />}
      <TextField
        label="API key"
        hint="Kept encrypted on the server. It never enters a sandbox, and is never shown again."
        type="password"
        required
        {...field("key")}
      />
      <Disclosure summary="Another address">
        <TextField
          label="Base URL"
          hint="The only address that the key is sent to."
          code
          placeholder={providers.find((provider) => provider.name === values.name)?.baseUrl}
          {...field("baseUrl")}
        />
      </Disclosure>
    </Form>
  );
}

const sources = {
  stored: "Key stored",
  environment: "Key from the environment",
  unneeded: "Needs no key",
  none: "No key",
};

function Provider({ provider: { name, baseUrl, source } }: { provider: Schema<"ProviderAccount"> }) {
  const setKey = (
    <Dialog title={`Key for ${name}`}>
      <ProviderKey name={name} />
    </Dialog>
  );
  const forget = (
    <FormDialog
      danger
      title={`Forget the key for ${name}?`}
      submit="Forget it"
      action={() => api.DELETE("/settings/providers/{name}", { params: { path: { name } } })}
    />
  );
  return (
    <Row
      title={name}
      detail={baseUrl}
      meta={<Badge tone={source === "none" ? "plain" : "good"}>{sources[source]}</Badge>}
      actions={
        <>
          {source === "stored" && (
            <Button
              look="quiet"
              icon={Trash2}
              aria-label={`Forget the key for ${name}`}
              onPress={() => openDialog(forget)}
            />
          )}
          <Button icon={KeyRound} aria-label={`Set key for ${name}`} onPress={() => openDialog(setKey)}>
            Set key
          </Button>
        </>
      }
    />
  );
}

function EditPrice({ model, price }: { model?: string; price?: Schema<"Price"> }) {
  const [name, setName] = useState(model ?? "");
  const [value, setValue] = useState<unknown>(price);
  const shape = useApiShape("Price").data;
  return (
    <FormDialog
      title={model ?? "Price a model"}
      note="In dollars per million tokens."
      submit="Save"
      done="Price saved"
      action={() =>
        patchSettings({ prices: { [name]: value ? { ...value, ...(mergePatch(price, value) as object) } : null } })
      }
    >
      {!model && <TextField label="Model" required autoFocus code value={name} onChange={setName} />}
      {shape && (
        <HintsContext value={{ first: ["input", "output", "cacheRead", "cacheWrite"] }}>
          <ValueField shape={shape} path={[]} label="Price" value={value} onChange={setValue} />
        </HintsContext>
      )}
    </FormDialog>
  );
}

export function Providers() {
  const uses = useUses();
  const add = (
    <Button icon={Plus} onPress={() => openDialog(<EditPrice />)}>
      Add
    </Button>
  );
  return (
    <>
      <Section title="Providers">
        <Loaded query={useProviders()}>
          {({ items }) => (
            <List>
              {items?.map((provider) => (
                <Provider key={provider.name} provider={provider} />
              ))}
            </List>
          )}
        </Loaded>
        <Disclosure summary="Your own endpoints">
          <ServerForm within="providers" label="Endpoints" />
        </Disclosure>
      </Section>
      <Section title="Prices" note="Per million tokens. A model with no price is refused." actions={add}>
        <Loaded query={useApi("get", "/settings")}>
          {({ values }) => (
            <Table
              label="Prices of models"
              head={["Model", "Input", "Cached", "Output", "Agents"]}
              rows={Object.entries(values.prices).map(([model, price]) => ({
                key: model,
                cells: [
                  <button
                    key="model"
                    type="button"
                    className="font-medium hover:underline"
                    onClick={() => openDialog(<EditPrice model={model} price={price} />)}
                  >
                    {model}
                  </button>,
                  money(price.input),
                  price.cacheRead ? money(price.cacheRead) : "–",
                  money(price.output),
                  <span key="agents" className="text-soft text-xs">
                    {uses?.models?.[model] ? <UsedBy agents={uses.models[model]} /> : "–"}
                  </span>,
                ],
              }))}
            />
          )}
        </Loaded>
      </Section>
    </>
  );
}
