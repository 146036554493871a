// Asks each second whether the record has changed, and then takes the page's new rendering.
async function fetched(address) {
  const response = await fetch(address, { redirect: "error" });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function refresh() {
  const shown = document.getElementById("live");
  const version = await (await fetched(`/live/version${location.search}`)).json();
  if (version === shown.dataset.version) return;
  const text = await (await fetched(location.href)).text();
  const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("live");
  const open = [...shown.querySelectorAll("details")].map((each) => each.open);
  fresh.querySelectorAll("details").forEach((each, n) => (each.open = Boolean(open[n])));
  shown.replaceWith(fresh);
}

async function follow() {
  const stopped = document.getElementById("stopped");
  if (!document.hidden) stopped.hidden = await refresh().then(() => true, () => false);
  setTimeout(follow, 1000);
}

follow();
