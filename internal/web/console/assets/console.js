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
  let shown = main.innerHTML;
  while (main.hasAttribute("data-live")) {
    await new Promise((resume) => setTimeout(resume, 1000));
    if (document.hidden) continue;
    const answer = await fetch(location.href).catch(() => null);
    if (answer?.redirected) return location.reload();
    const html = answer?.ok && (await answer.text().catch(() => null));
    if (!html) continue;
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("content");
    main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
    if (fresh.innerHTML === shown) continue;
    shown = fresh.innerHTML;
    const focused = focusable(main).indexOf(document.activeElement);
    main.replaceChildren(...fresh.childNodes);
    focusable(main)[focused]?.focus({ preventScroll: true });
  }
}

const live = document.querySelector("main[data-live]");
if (live) follow(live);
