import { Paperclip, X } from "lucide-react";
import { FileTrigger } from "react-aria-components";
import { api, bodyOf, rawBody } from "~/api/client";
import { Button } from "~/ui/Button";

/** upload stores files, and returns what attaches them. */
export const upload = (files: File[]) =>
  Promise.all(
    files.map(async (file) => ({
      name: file.name,
      upload: (await bodyOf(api.POST("/uploads", rawBody(file)))).upload,
    })),
  );

export function AttachField({ value, onChange }: { value: File[]; onChange: (files: File[]) => void }) {
  const add = (files: File[]) =>
    onChange([...value.filter(({ name }) => !files.some((file) => file.name === name)), ...files]);
  return (
    <div className="flex flex-wrap gap-2">
      <FileTrigger allowsMultiple onSelect={(files) => add([...(files ?? [])])}>
        <Button icon={Paperclip}>Attach files</Button>
      </FileTrigger>
      {value.map((file) => (
        <Button
          key={file.name}
          look="quiet"
          icon={X}
          aria-label={`Remove ${file.name}`}
          onPress={() => onChange(value.filter((other) => other !== file))}
        >
          {file.name}
        </Button>
      ))}
    </div>
  );
}
