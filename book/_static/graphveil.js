// Brings the output of graphveil.report.views to life: tabs for the two runs, live charts, and tables that fit.
document.addEventListener("DOMContentLoaded", () => {
  const STORED_RUN = "graphveil-run";
  const SHRINK = 1.12; // A chart may be scaled down by this much before it is laid out again.
  const PANEL = 260; // The least width of a panel with its axis.
  const NARROWEST = 150; // The least width of a panel alone.
  const NARROWEST_HEATMAP = 220; // Any less, and the numbers in its cells run together.
  const PHONE = 540; // Pixels across, at most.
  const FINGER = 30; // How many pixels a tap may miss a mark by.
  const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
  const visible = (element) => element.offsetParent !== null;

  // Charts

  function eachPart(spec, change) {
    if (spec === null || typeof spec !== "object") return;
    change(spec);
    for (const key in spec) if (key !== "datasets" && key !== "values") eachPart(spec[key], change);
  }

  // On a narrow screen, wrap the panels and then narrow them, rather than shrink their text.
  async function draw(chart) {
    if (chart.dataset.state) return;
    chart.dataset.state = "drawing";
    const spec = JSON.parse(chart.dataset.spec);
    const room = chart.clientWidth * SHRINK;
    chart.style.minHeight = `${chart.offsetHeight}px`; // That of the still drawing, so that the text stays put.
    let embedded;
    async function embed() {
      embedded?.finalize();
      embedded = await vegaEmbed(chart, spec, { renderer: "svg", actions: false });
      return Number(chart.querySelector("svg").getAttribute("width"));
    }
    eachPart(spec, (part) => {
      if (part.hconcat) Object.assign(part, { concat: part.hconcat, columns: part.hconcat.length });
      delete part.hconcat;
      if (part.columns && (part.facet || part.concat)) part.columns = Math.min(part.columns, Math.floor(room / PANEL) || 1);
    });
    const width = await embed();
    if (width > room) {
      const excess = (width - room) / (spec.columns ?? 1);
      eachPart(spec, (part) => {
        if (typeof part.width !== "number") return;
        const least = part.layer?.some((layer) => layer.mark?.type === "rect") ? NARROWEST_HEATMAP : NARROWEST;
        part.width = Math.max(part.width - excess, Math.min(part.width, least));
      });
      await embed();
    }
    chart.dataset.state = "live";
    chart.style.minHeight = "";
  }

  // Vega shows values only under a moving pointer. A tap shows those of the nearest mark.
  document.addEventListener("click", (tap) => {
    const tip = document.getElementById("vg-tooltip-element");
    tip?.classList.remove("visible");
    const chart = tap.target.closest(".gv-chart svg");
    if (!chart) return;
    let nearest;
    let least = FINGER;
    for (const mark of all(".role-mark > *", chart).filter((mark) => mark.__data__?.tooltip)) {
      const box = mark.getBoundingClientRect();
      const across = Math.max(box.left - tap.clientX, tap.clientX - box.right, 0);
      const down = Math.max(box.top - tap.clientY, tap.clientY - box.bottom, 0);
      if (Math.hypot(across, down) < least) [nearest, least] = [mark, Math.hypot(across, down)];
    }
    if (!nearest) return;
    nearest.dispatchEvent(new PointerEvent("pointermove", { bubbles: true, clientX: tap.clientX, clientY: tap.clientY }));
    const shown = document.getElementById("vg-tooltip-element");
    shown.style.left = `${Math.max(0, Math.min(tap.clientX, innerWidth - shown.offsetWidth))}px`;
  });

  // Tables

  // A table that is too wide, or whose prose is squeezed, becomes a card for each row, with a heading for each value.
  function fit(table) {
    table.classList.remove("gv-stacked");
    const tooWide = Math.max(table.scrollWidth, table.offsetWidth) > table.parentElement.clientWidth + 1;
    const squeezed = all("td", table).some((cell) => cell.offsetWidth < 160 && cell.textContent.length > 100);
    if (!tooWide && !(squeezed && innerWidth < PHONE)) return;
    const byColumn = (row) => [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent.trim()));
    const headings = all("thead tr", table).map(byColumn);
    for (const cell of all("tbody :is(td, th):not([colspan])", table)) {
      cell.dataset.heading = headings.map((row) => row[cell.cellIndex]).filter(Boolean).join(", ");
    }
    table.classList.add("gv-stacked");
  }

  const fitTables = () => all("article table").filter(visible).forEach(fit);
  let fittedWidth = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== fittedWidth) fitTables();
    fittedWidth = innerWidth;
  });
  addEventListener("load", () => Promise.resolve(window.MathJax?.startup?.promise).then(fitTables));

  // The two runs

  async function select(run) {
    for (const view of all(".gv-tabs ~ .gv-view")) view.hidden = view.dataset.run !== run;
    for (const tab of all(".gv-tabs button")) tab.setAttribute("aria-pressed", tab.value === run);
    fitTables();
    // The charts on the screen come first, and the page answers between two of them.
    const distance = (chart) => Math.abs(chart.getBoundingClientRect().top);
    for (const chart of all(".gv-chart").filter(visible).sort((a, b) => distance(a) - distance(b))) {
      if (visible(chart)) await draw(chart);
      await new Promise((resume) => setTimeout(resume));
    }
  }

  // Every figure on the page follows, and the one that was clicked stays where it is.
  function choose(tab) {
    const top = tab.getBoundingClientRect().top;
    select(tab.value);
    scrollBy({ top: tab.getBoundingClientRect().top - top, behavior: "instant" });
    localStorage.setItem(STORED_RUN, tab.value);
  }

  for (const group of all(".gv-views")) {
    const views = all(".gv-view[data-run]", group);
    if (views.length < 2) continue;
    const bar = Object.assign(document.createElement("div"), { className: "gv-tabs" });
    for (const view of views) {
      const label = view.querySelector(".gv-label").textContent;
      const tab = Object.assign(document.createElement("button"), { textContent: label, value: view.dataset.run });
      tab.addEventListener("click", () => choose(tab));
      bar.append(tab);
    }
    views[0].before(bar);
  }

  // A page that was run with the reader's own values opens on that run, whatever was chosen elsewhere.
  const readersOwn = document.querySelector(".gv-tabs + .gv-view[data-run=own]");
  select(readersOwn ? "own" : (localStorage.getItem(STORED_RUN) ?? "recorded"));

  // Search excerpts come from the prose alone.

  if (typeof Search !== "undefined") {
    const textOf = Search.htmlToText;
    Search.htmlToText = (html, anchor) => {
      const page = new DOMParser().parseFromString(html, "text/html");
      const debris = ".cell_input, .gv-chart, .gv-label, .gv-download, .gv-offer, .math, [hidden], summary";
      for (const element of all(`${debris}, #jb-print-docs-body, .header-article-items`, page)) element.remove();
      return textOf(page.documentElement.outerHTML, anchor);
    };
  }
});
