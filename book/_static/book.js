// The theme leaves a drawer open after a tap on a link within the page.
document.addEventListener("click", (event) => {
  event.target.closest("a[href^='#']")?.closest("dialog[open]")?.close();
});
