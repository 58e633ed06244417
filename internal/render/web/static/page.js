// Every view works without this. It adds copy buttons, arrow keys on the map, and an age that keeps counting.
"use strict";

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch { // there is no clipboard over plain HTTP, but on loopback
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
    setTimeout(() => { button.textContent = "Copy"; }, 2000);
  });
}

// A group of nodes is one stop for the Tab key, since it may hold a thousand.
for (const group of document.querySelectorAll(".tiles, .chips")) {
  const items = [...group.children];
  const stopAt = (item) => items.forEach((other) => { other.tabIndex = other === item ? 0 : -1; });
  const distance = (a, b) => Math.abs(a.offsetLeft - b.offsetLeft) + 1000 * Math.abs(a.offsetTop - b.offsetTop);
  const nearest = (from, among) => among.sort((a, b) => distance(from, a) - distance(from, b))[0];
  stopAt(group.querySelector("[aria-current]") ?? items[0]);
  group.addEventListener("keydown", (event) => {
    const from = event.target;
    const to = {
      ArrowLeft: () => from.previousElementSibling,
      ArrowRight: () => from.nextElementSibling,
      ArrowUp: () => nearest(from, items.filter((item) => item.offsetTop < from.offsetTop)),
      ArrowDown: () => nearest(from, items.filter((item) => item.offsetTop > from.offsetTop)),
    }[event.key]?.();
    if (to && !event.altKey && !event.metaKey) {
      event.preventDefault();
      stopAt(to);
      to.focus();
    }
  });
}

const line = document.getElementById("status");
line.addEventListener("click", (event) => {
  if (event.target.matches("[data-reload]")) {
    event.preventDefault();
    location.reload();
  }
});
if (line.dataset.shown) {
  setInterval(async () => {
    if (document.hidden || line.contains(document.activeElement)) return;
    try {
      const answer = await fetch("/status?" + new URLSearchParams({ shown: line.dataset.shown }));
      if (!answer.ok) throw new Error(answer.statusText);
      line.replaceChildren(...new DOMParser().parseFromString(await answer.text(), "text/html").body.children);
    } catch {
      line.replaceChildren(Object.assign(document.createElement("p"), {
        className: "error",
        textContent: `accelfit does not answer. This is the cluster as of ${new Date(line.dataset.shown).toLocaleString()}.`,
      }));
    }
  }, 5000);
}
