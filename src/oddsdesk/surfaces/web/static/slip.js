// Opens a price's slip over the page, so that logging a bet does not lose the place.
(() => {
  const dialog = Object.assign(document.createElement("dialog"), { ariaLabel: "Bet slip" });
  document.body.append(dialog);

  async function show(response) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const part = page.querySelector("#slip, #done") ?? page.querySelector("main");
    if (part.querySelector("[type=password]") && response.redirected) return location.assign(response.url);
    const close = Object.assign(document.createElement("button"), { className: "second", textContent: "Close" });
    close.onclick = () => dialog.close();
    part.querySelectorAll("[id^=field-]").forEach((field) => field.removeAttribute("id"));
    dialog.replaceChildren(part, close);
    if (!dialog.open) dialog.showModal();
    (dialog.querySelector("[aria-invalid]") ?? dialog.querySelector("input:not([type=hidden])") ?? close).focus();
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.price");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    fetch(link.href).then(show).catch(() => location.assign(link.href));
  });

  dialog.addEventListener("submit", (event) => {
    const form = event.target;
    if (new URL(form.action).pathname !== "/slip") return;
    event.preventDefault();
    const body = new URLSearchParams(new FormData(form, event.submitter));
    form.inert = true; // A second click would log the bet twice.
    fetch(form.action, { method: "POST", body }).then(show).catch(() => {
      const textContent = "The desk did not answer. Look at your bets or alerts before you try again.";
      form.after(Object.assign(document.createElement("p"), { className: "notice", role: "alert", textContent }));
    });
  });
})();
