// Fills in what only the browser knows: its time zone, and the size of a chosen file.
(() => {
  const zone = document.querySelector("[data-own-zone]");
  if (zone) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;

  document.addEventListener("change", ({ target }) => {
    if (!target.dataset.mostBytes) return;
    const isTooLarge = target.files[0]?.size > target.dataset.mostBytes;
    target.setCustomValidity(isTooLarge ? target.dataset.tooLarge : "");
    target.reportValidity();
  });
})();
