import { setTheme, theme, themes } from "~/shell/theme";
import { Radios } from "~/ui/Fields";

export function Appearance() {
  return (
    <Radios
      label="Theme, in this browser"
      choices={Object.entries(themes).map(([value, label]) => ({ value, label }))}
      value={theme.use()}
      onChange={setTheme}
    />
  );
}
