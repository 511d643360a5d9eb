import { useState } from "react";

/** useDraft holds a form's values. `field(name)` gives an input its value and its onChange. */
export function useDraft<Values extends object>(initial: Values) {
  const [values, setValues] = useState(initial);
  const set = (some: Partial<Values>) => setValues((old) => ({ ...old, ...some }));
  const field = <Name extends keyof Values>(name: Name) => ({
    value: values[name],
    onChange: (value: Values[Name]) => setValues((old) => ({ ...old, [name]: value })),
  });
  return { values, set, field };
}
