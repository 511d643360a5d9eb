import { api } from "~/api/client";
import { useGo } from "~/lib/url";
import { useDraft } from "~/lib/useDraft";
import { FormDialog } from "~/ui/Dialog";
import { TextField } from "~/ui/Fields";

export default function NewProject() {
  const go = useGo();
  const { values, field } = useDraft({ name: "", slug: "" });
  const derived =
    values.name
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "";
  const slug = values.slug || derived;
  return (
    <FormDialog
      title="New project"
      submit="Create project"
      action={() => api.POST("/projects", { body: { name: values.name, slug } })}
      after={() => go(`/p/${slug}/start`)}
    >
      <TextField label="Name" required autoFocus {...field("name")} />
      <TextField
        label="Slug"
        hint="Names it in addresses and commands."
        placeholder={derived}
        code
        {...field("slug")}
      />
    </FormDialog>
  );
}
