const vscode = acquireVsCodeApi();
const bar = document.querySelector("nav");

vscode.setState(JSON.parse(bar.dataset.address));
bar.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) vscode.postMessage(Number(target.value));
});

// The panel would keep the last page's position. A turn opens at the step that was asked about.
window.addEventListener("load", () =>
  requestAnimationFrame(() => {
    const marks = [...document.querySelectorAll("main > p > strong")];
    const step = marks.find((mark) => mark.textContent.startsWith("▶"));
    scrollTo(0, 0);
    if (step?.getBoundingClientRect().bottom > innerHeight)
      step.scrollIntoView({ block: "center" });
  }),
);
