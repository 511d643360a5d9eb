/** Characters that reorder or hide text could make it read as other than it runs, so they are spelled out. */
export const visible = (text: string) =>
  text.replace(
    /[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    (hidden) => `<U+${hidden.charCodeAt(0).toString(16).toUpperCase()}>`,
  );
