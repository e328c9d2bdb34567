// Every page works without this file.

addEventListener("keydown", (event) => {
  const find = document.getElementById("find");
  if (find && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select")) {
    event.preventDefault();
    find.focus();
  }
});

// On a phone the navigation scrolls sideways.
for (const chosen of document.querySelectorAll(".side nav [aria-current]")) {
  const row = chosen.parentElement;
  row.scrollLeft = chosen.offsetLeft - row.offsetLeft - (row.clientWidth - chosen.clientWidth) / 2;
}

// A live page fetches itself again until its work is over.
const focusable = (main) => [...main.querySelectorAll("a, button")];

async function follow(main) {
  // The server sends a notice once, so it is kept apart from what is compared.
  const notice = document.getElementById("notice");
  const content = (of) => [...of.children].filter((part) => part !== notice);
  const markup = (of) =>
    content(of)
      .map((part) => part.outerHTML)
      .join("");
  let shown = markup(main);
  while (main.hasAttribute("data-live")) {
    await new Promise((resume) => setTimeout(resume, 1000));
    if (document.hidden || main.querySelector("select:focus")) continue;
    const answer = await fetch(location.href).catch(() => null);
    if (answer?.redirected) return location.reload();
    const html = answer?.ok && (await answer.text().catch(() => null));
    if (!html) continue;
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("content");
    main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
    // A notice of work under way is out of date once that is over.
    if (!main.hasAttribute("data-live") && notice?.matches(".busy")) notice.remove();
    if (markup(fresh) === shown) continue;
    shown = markup(fresh);
    const focused = focusable(main).indexOf(document.activeElement);
    for (const part of content(main)) part.remove();
    main.append(...fresh.children);
    focusable(main)[focused]?.focus({ preventScroll: true });
  }
}

const live = document.querySelector("main[data-live]");
if (live) follow(live);
