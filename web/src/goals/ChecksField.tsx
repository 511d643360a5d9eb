import { TextArea } from "~/ui/Fields";

export const ChecksField = (props: { value: string; onChange: (checks: string) => void }) => (
  <TextArea label="Checks" hint="Shell commands that must pass, one to a line." rows={2} code {...props} />
);
