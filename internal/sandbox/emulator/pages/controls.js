// This runs before the page is drawn, so that no click gets past it.
document.addEventListener("click", async (event) => {
  const pressed = /** @type {Element} */ (event.target).closest("a, button");
  // The browser counts a double-click's clicks across a reload, after which another
  // button or link may be under the pointer.
  if (pressed && event.detail > 1) return event.preventDefault();
  if (!(pressed instanceof HTMLButtonElement)) return;
  event.preventDefault();
  if (document.body.ariaBusy || pressed.form?.reportValidity() === false) return;

  document.body.ariaBusy = "true";
  const message = await press(pressed).catch(
    () => "The emulator does not answer. If it has stopped, run “paidup emulator” again.",
  );
  if (!message) return;
  document.body.ariaBusy = null;
  const failure = /** @type {HTMLElement} */ (document.getElementById("failure"));
  failure.children[0].textContent = message;
  failure.hidden = false;
});

// A page that Back brings out of the browser's cache is stale, and still busy.
addEventListener("pageshow", (event) => event.persisted && location.reload());

/**
 * Does what a button stands for and leaves the page, or returns why it could not.
 * @param {HTMLButtonElement} button
 * @returns {Promise<string | void>}
 */
async function press(button) {
  if (!button.dataset.post) {
    // Posting a form to a stopped emulator would end on the browser's own error page.
    await fetch(location.href, { method: "HEAD" });
    return button.form?.requestSubmit(button);
  }
  const answer = await fetch(button.dataset.post, { method: "POST", body: JSON.stringify(bodyOf(button)) });
  /** @type {{code: string, detail: string, submission?: {detail?: string}}} */
  const { code, detail, submission } = await answer.json();
  if (submission?.detail) return `The store has the purchase, but its submission failed: ${submission.detail}`;
  if (answer.ok) return location.reload();
  if (code === "not_found")
    return "Nothing was done: this page is out of date, and the emulator no longer has that row.";
  if (code === "refused") return `Nothing was done: ${detail}. This page may be out of date.`;
  return `That failed: ${detail}.`;
}

/** @param {HTMLButtonElement} button */
function bodyOf({ form, name, value }) {
  if (form?.dollars) return { amount: Math.round(form.dollars.valueAsNumber * 100) };
  const inputs = /** @type {HTMLInputElement[]} */ ([...(form?.querySelectorAll("input, select") ?? [])]);
  const fields = inputs.map((input) => [input.name, input.type === "checkbox" ? input.checked : input.value]);
  return Object.fromEntries(name ? [...fields, [name, value === "true" || Number(value) || value]] : fields);
}
