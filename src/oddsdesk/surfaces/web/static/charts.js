// Draws each figure[data-chart] with uPlot. The pages and the chat clients' views share it.
const Charts = (() => {
  const SHOWN_AT_FIRST = 7;
  const COLOURS = 8;
  const drawn = new Map();

  function element(tag, parent, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  // The simplest fraction within a thousandth, as the desk's tables write it.
  function fraction(winnings) {
    let best = { over: Math.round(winnings), under: 1 };
    const error = ({ over, under }) => Math.abs(over / under - winnings);
    for (let limit = 2; error(best) > winnings / 1000; limit *= 2) {
      for (let under = limit / 2 + 1; under <= limit; under++) {
        const near = { over: Math.round(winnings * under), under };
        if (error(near) < error(best) - 1e-12) best = near;
      }
    }
    return `${best.over}/${best.under}`;
  }

  // American odds jump at evens, so odds are always plotted as decimals and only written otherwise.
  function writer(figure, unit) {
    if (unit !== "odds") return (value) => value.toLocaleString("en-US", { maximumFractionDigits: 4 });
    const write = {
      decimal: (value) => value.toFixed(3).replace(/0$/, ""),
      american: (value) => (value >= 2 ? `+${Math.round(100 * (value - 1))}` : `-${Math.round(100 / (value - 1))}`),
      fractional: (value) => fraction(value - 1),
    }[figure.dataset.odds];
    return (value) => (value < 1.0001 ? "" : write(value));
  }

  function draw(figure, before) {
    const chart = JSON.parse(figure.dataset.chart);
    const write = writer(figure, chart.unit);
    const timeZone = figure.dataset.zone;
    const clock = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone, ...parts });
    const day = { day: "numeric", month: "short" };
    const minute = { hour: "2-digit", minute: "2-digit" };
    const inFull = clock({ ...day, year: "numeric", ...minute, second: "2-digit" });
    const writeX = (x) => (chart.is_over_time ? inFull.format(x * 1000) : String(x));
    const frame = element("div", figure, { className: "plot", tabIndex: 0 });
    frame.setAttribute("role", "img");
    frame.ariaLabel = `${figure.querySelector("figcaption").textContent}. The arrow keys move through it.`;
    const tools = element("div", figure, { className: "chart-tools" });
    const at = element("span", tools, { className: "quiet" });
    const legend = element("div", figure, { className: "legend" });
    const keys = chart.series.map((series, n) => {
      const label = element("label", legend, { className: `key ${series.is_fair ? "fair" : `s${n % COLOURS} lap${Math.floor(n / COLOURS) % 3}`}` });
      const checked = before?.shown.get(series.name) ?? n < SHOWN_AT_FIRST;
      const box = element("input", label, { type: "checkbox", checked, hidden: chart.series.length === 1 });
      box.onchange = () => plot.setSeries(n + 1, { show: box.checked });
      element("span", label, { textContent: series.name });
      return { label, box, value: element("b", label) };
    });
    const colour = (of, property) => () => getComputedStyle(of)[property];
    const line = { stroke: colour(frame, "borderTopColor"), width: 1 };
    const axis = { stroke: colour(at, "color"), grid: line, ticks: line, font: "11px system-ui" };

    function showValues(index) {
      const n = index ?? chart.x.length - 1;
      at.textContent = writeX(chart.x[n]);
      chart.series.forEach(({ values }, s) => (keys[s].value.textContent = values[n] === null ? "–" : write(values[n])));
    }

    function marks(_, xs, __, ___, step) {
      if (!chart.is_over_time) return xs.map((x) => String(Number(x.toFixed(4))));
      if (step >= 28 * 86400) return xs.map((x) => clock({ month: "short", year: "numeric" }).format(x * 1000));
      const time = clock(step < 60 ? { ...minute, second: "2-digit" } : minute);
      return xs.map((x) => (step < 86400 ? `${time.format(x * 1000)}\n` : "") + clock(day).format(x * 1000));
    }

    const [first, last] = [chart.x[0], chart.x.at(-1)];
    const margin = chart.is_over_time ? 1800 : 0.01;
    const plot = new uPlot(
      {
        width: frame.clientWidth,
        height: 260,
        legend: { show: false },
        tzDate: (x) => uPlot.tzDate(new Date(x * 1000), timeZone),
        cursor: { y: false },
        scales: { x: { time: chart.is_over_time, ...(first === last && { range: [first - margin, last + margin] }) } },
        axes: [
          { ...axis, space: 70, values: marks },
          { ...axis, size: 56, values: (_, ys) => ys.map(write) },
        ],
        series: [
          {},
          ...chart.series.map(({ is_fair, holds_leftwards, values }, n) => ({
            show: keys[n].box.checked,
            stroke: colour(keys[n].label, "borderLeftColor"),
            width: is_fair ? 3 : 1.5,
            dash: [[], [6, 4], [2, 3]][Math.floor(n / COLOURS) % 3],
            paths: uPlot.paths.stepped({ align: holds_leftwards ? -1 : 1, alignGaps: 0 }),
            // A value with no neighbour has no line, so it gets a dot.
            points: { show: false, size: 6, filter: () => values.flatMap((y, i) => (y !== null && values[i - 1] == null && values[i + 1] == null ? [i] : [])) },
          })),
        ],
        hooks: { setCursor: [({ cursor }) => showValues(cursor.idx)] },
      },
      [chart.x, ...chart.series.map(({ values }) => values)],
      frame,
    );

    function zoom(factor) {
      const { min, max } = plot.scales.x;
      const centre = plot.cursor.idx == null ? max : chart.x[plot.cursor.idx];
      const span = { min: Math.max(first, centre - (centre - min) * factor), max: Math.min(last, centre + (max - centre) * factor) };
      plot.setScale("x", span);
    }

    function showAll(checked) {
      keys.forEach(({ box }, n) => Object.assign(box, { checked: checked || n === 0 }).onchange());
    }

    const buttons = {
      ...(first < last && { "Zoom in": () => zoom(0.5), Reset: () => plot.setScale("x", { min: first, max: last }) }),
      ...(keys.length > 3 && { All: () => showAll(true), None: () => showAll(false) }),
    };
    for (const [textContent, onclick] of Object.entries(buttons)) {
      element("button", tools, { type: "button", className: "plain", textContent, onclick });
    }
    frame.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const x = chart.x[(plot.cursor.idx ?? chart.x.length - 1) + step];
      if (x !== undefined) plot.setCursor({ left: Math.min(Math.max(plot.valToPos(x, "x"), 0), plot.over.clientWidth), top: 10 });
    };
    showValues();
    if (before?.zoomed) plot.setScale("x", before.zoomed);
    const sizes = new ResizeObserver(() => requestAnimationFrame(() => plot.setSize({ width: frame.clientWidth, height: 260 })));
    sizes.observe(frame);

    function erase() {
      const { min, max } = plot.scales.x;
      sizes.disconnect();
      plot.destroy();
      [frame, tools, legend].forEach((each) => each.remove());
      const shown = new Map(chart.series.map(({ name }, n) => [name, keys[n].box.checked]));
      return { shown, zoomed: (min > first || max < last) && { min, max } };
    }
    return { source: figure.dataset.chart, erase };
  }

  // Draws what is new or has changed. With `keepZoom`, a redrawn chart stays where it was.
  function drawAll(keepZoom = false) {
    for (const [figure, { erase }] of drawn) {
      if (!figure.isConnected) drawn.delete(figure) && erase();
    }
    for (const figure of document.querySelectorAll("figure[data-chart]")) {
      const held = drawn.get(figure);
      if (held?.source === figure.dataset.chart) continue;
      const before = held?.erase();
      drawn.set(figure, draw(figure, before && { ...before, zoomed: keepZoom && before.zoomed }));
    }
  }

  drawAll();
  return { drawAll };
})();
