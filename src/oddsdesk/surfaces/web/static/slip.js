// Opens a price's slip over the page. If the reader has chosen so, it also sends the slip at once.
(() => {
  const CHOICE = "oddsdesk-click";
  const dialog = Object.assign(document.createElement("dialog"), { ariaLabel: "Bet slip" });
  const choice = document.querySelector("#on-click select");
  document.body.append(dialog);
  let clicked = null;
  let isBusy = false;

  async function slipIn(response) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.querySelector("[type=password]") && response.redirected) return location.assign(response.url);
    const slip = page.querySelector("#slip") ?? page.querySelector("main");
    [slip, ...slip.querySelectorAll("[id^=field-]")].forEach((each) => each.removeAttribute("id"));
    return slip;
  }

  // What was done is told in a corner, so that the page can still be used.
  function show(slip) {
    const isDone = "done" in slip.dataset;
    const close = Object.assign(document.createElement("button"), { className: "second", textContent: "Close" });
    close.onclick = dismiss;
    dialog.close();
    dialog.replaceChildren(slip, close);
    isDone ? dialog.show() : dialog.showModal();
    slip.tabIndex = -1;
    (slip.querySelector("[aria-invalid]") ?? slip.querySelector("input:not([type=hidden])") ?? slip).focus();
  }

  function dismiss() {
    dialog.close();
    clicked?.focus({ preventScroll: true });
  }

  async function send(button) {
    const { form } = button;
    const body = new URLSearchParams(new FormData(form, button));
    try {
      return await slipIn(await fetch(form.getAttribute("action"), { method: "POST", body }));
    } catch {
      const textContent = "The desk did not answer. Look at your bets or alerts before you try again.";
      return Object.assign(document.createElement("p"), { className: "notice", role: "alert", textContent });
    }
  }

  // One thing is under way at a time, since a second click would log the bet twice.
  async function showOnly(work) {
    if (isBusy) return;
    isBusy = true;
    const slip = await work().finally(() => (isBusy = false));
    if (slip) show(slip);
  }

  async function open(link) {
    clicked = link;
    const slip = await fetch(link.href).then(slipIn, () => location.assign(link.href));
    const ready = slip?.querySelector(`button[data-ready][value="${choice.value}"]`);
    return ready ? send(ready) : slip;
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.price");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const isJustDone = link === clicked && dialog.open && dialog.querySelector("[value=undo]");
    if (event.detail < 2 && !isJustDone) showOnly(() => open(link));
  });
  dialog.addEventListener("submit", (event) => {
    if (new URL(event.target.action).pathname !== "/slip") return;
    event.preventDefault();
    showOnly(() => send(event.submitter));
  });
  // The second click of a double click may land on Undo, which has just appeared under it.
  dialog.addEventListener("click", (event) => event.detail > 1 && event.target.matches("button") && event.preventDefault());
  dialog.addEventListener("keydown", ({ key }) => key === "Escape" && dismiss());

  if (choice) {
    choice.value = localStorage.getItem(CHOICE) ?? "";
    choice.onchange = () => localStorage.setItem(CHOICE, choice.value);
    choice.closest("[hidden]").hidden = false;
  }
})();
