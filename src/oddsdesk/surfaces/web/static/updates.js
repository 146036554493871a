// Updates the page in place, for its own links and forms and on a timer, so that scroll and focus stay.
(() => {
  const main = document.getElementById("main");
  const liveBox = () => document.getElementById("is-live");
  const PATIENT = { "x-oddsdesk-patient": "1" };
  const FLASH = { backgroundColor: ["#f0b35a99", "transparent"] };
  let latest = 0;
  let underWay = 0;
  let updatedAt = Date.now();

  function morph(fresh, isTimed) {
    Idiomorph.morph(main, fresh, {
      callbacks: {
        beforeNodeMorphed(old, now) {
          if (old.matches?.("[data-kept]")) return false;
          if (isTimed && old.matches?.("a.price") && old.textContent !== now.textContent) old.animate(FLASH, 4000);
          if (!old.matches?.("figure[data-chart]")) return !(isTimed && old.matches?.("form :is(.field, label)"));
          Object.assign(old.dataset, now.dataset);
          old.querySelector("figcaption").textContent = now.querySelector("figcaption").textContent;
          return false;
        },
        beforeAttributeUpdated: (name, node) => !(name === "open" || (node.id === "is-live" && name === "checked")),
      },
    });
  }

  // Rows that come or go above the reader must not move the one being read: that under the pointer, or the first in view.
  function keepingPlace(change) {
    const frame = main.querySelector(".screen");
    const edge = frame ? frame.getBoundingClientRect().top : 0;
    const isInView = (row) => row.getBoundingClientRect().top >= edge && row.parentNode.getBoundingClientRect().top < edge;
    const rows = [...main.querySelectorAll(":is(article, tr, tbody)[id]")].filter(isInView);
    const row = rows.find((each) => each.matches(":hover")) ?? rows[0];
    const top = row?.getBoundingClientRect().top;
    change();
    if (row?.isConnected) (frame ?? window).scrollBy(0, row.getBoundingClientRect().top - top);
  }

  function prepare(keepZoom) {
    Charts.drawAll(keepZoom);
    document.getElementById("live")?.removeAttribute("hidden");
    updatedAt = Date.now();
    if ("stored" in main.dataset) update(location.href, true);
  }

  async function update(address, isTimed) {
    const turn = ++latest;
    underWay++;
    main.classList.toggle("busy", !isTimed);
    try {
      const response = await fetch(address, { headers: isTimed ? PATIENT : {} });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (turn !== latest) return;
      if (response.redirected) return location.assign(response.url);
      if (!response.ok) throw new Error(response.statusText);
      if (!isTimed && address !== location.href) history.pushState(null, "", address);
      document.title = page.title;
      const change = () => morph(page.getElementById("main"), isTimed);
      isTimed ? keepingPlace(change) : change();
      prepare(isTimed);
    } catch {
      if (turn === latest) isTimed ? warn(true) : location.assign(address);
    } finally {
      underWay--;
      if (turn === latest) main.classList.remove("busy");
    }
  }

  function warn(isStopped) {
    document.getElementById("stopped").hidden = !isStopped;
    updatedAt = Date.now();
  }

  // Where the page has a version, asking for it is free, and the page is fetched only if it changed.
  async function isDue({ seconds, version }) {
    if (version === undefined) return Date.now() - updatedAt >= 1000 * seconds;
    const response = await fetch(`/live/version${location.search}`);
    if (response.status === 401) return true;
    warn(!response.ok);
    return response.ok && (await response.json()) !== version;
  }

  async function follow() {
    const box = liveBox();
    const isIdle = () => !underWay && !document.hidden;
    if (box?.checked && isIdle() && (await isDue(box.dataset).catch(() => warn(true))) && isIdle()) {
      await update(location.href, true);
    }
    setTimeout(follow, 1000);
  }

  const isHere = (url) => url.origin === location.origin && url.pathname === location.pathname;

  main.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link || !isHere(link) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const turned = link.rel && link.closest(".panel");
    update(link.href, false).then(() => turned && turned.scrollIntoView());
  });
  main.addEventListener("submit", (event) => {
    const url = new URL(event.target.action);
    if (event.target.method !== "get" || !isHere(url)) return;
    event.preventDefault();
    url.search = new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value));
    update(url.href, false);
  });
  main.addEventListener("change", ({ target }) => target.matches("[data-auto] select") && target.form.requestSubmit());
  addEventListener("popstate", () => location.hash || update(location.href, false));
  prepare(false);
  follow();
})();
