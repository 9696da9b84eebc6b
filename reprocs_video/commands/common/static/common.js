export const element = (id) => document.getElementById(id);

export function setText(id, text) {
  // Screen readers announce every assignment, changed or not.
  if (element(id).textContent !== String(text)) element(id).textContent = text;
}

export function setNotice(text) {
  setText("notice", text ?? "");
  element("notice").hidden = !text;
}

/** Fetch, and throw the server's words if it refuses. */
export async function ask(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}
