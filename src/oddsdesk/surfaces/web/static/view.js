// Speaks the MCP Apps protocol to the chat client, and shows the view that comes with each result.
(() => {
  const main = document.getElementById("main");
  const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

  function follow({ theme } = {}) {
    if (theme) document.documentElement.style.colorScheme = theme;
  }

  function show(result) {
    const view = result._meta?.["oddsdesk/view"];
    if (view) main.innerHTML = view; // The desk rendered it, with every outside text escaped.
    else main.textContent = "This client passed on no view. The answer is in the chat.";
    Charts.drawAll();
  }

  function begin({ hostContext }) {
    follow(hostContext);
    send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      send({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.offsetHeight) } });
    }).observe(document.body);
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result } = data;
    if (method === undefined) result && begin(result);
    else if (method === "ui/notifications/tool-result") show(params);
    else if (method === "ui/notifications/tool-cancelled") main.textContent = "The call was cancelled.";
    else if (method === "ui/notifications/host-context-changed") follow(params);
    else if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
    else if (id !== undefined) send({ id, error: { code: -32601, message: "Unknown method." } });
  });

  const appInfo = { name: "oddsdesk", version: "1" };
  send({ id: 1, method: "ui/initialize", params: { appInfo, appCapabilities: {}, protocolVersion: "2026-01-26" } });
})();
