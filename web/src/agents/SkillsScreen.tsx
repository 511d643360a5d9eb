import { Entries, NewEntry } from "~/config/Entries";
import { skills } from "~/config/kinds";
import { Page } from "~/ui/Page";

export default function SkillsScreen() {
  return (
    <Page title="Skills" actions={<NewEntry kind={skills} />}>
      <Entries flush kind={skills} />
    </Page>
  );
}
