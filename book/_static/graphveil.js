// Turns the output of graphveil.report.views into tabs and live charts.
document.addEventListener("DOMContentLoaded", () => {
  const AXIS_WIDTH = 62;

  async function draw(chart) {
    if (chart.dataset.state) return;
    chart.dataset.state = "drawing";
    const spec = JSON.parse(chart.dataset.spec);
    if (spec.columns) {
      // On a narrow screen, wrap the panels rather than shrink their text.
      const panel = spec.spec ?? spec.concat[0];
      const width = (panel.width ?? panel.layer[0].width) + AXIS_WIDTH;
      const fitting = Math.max(1, Math.floor((chart.clientWidth * 1.12) / width));
      if (fitting < spec.columns) spec.columns = spec.columns % fitting ? 1 : fitting;
    }
    await vegaEmbed(chart, spec, { renderer: "svg", actions: false });
    chart.dataset.state = "live";
  }

  function select(group, run) {
    const views = [...group.querySelectorAll(".gv-view")];
    const chosen = views.find((view) => view.dataset.run === run);
    if (!chosen) return;
    for (const view of views) {
      view.hidden = view !== chosen;
      view.tab?.setAttribute("aria-pressed", view === chosen);
    }
    chosen.querySelectorAll(".gv-chart").forEach(draw);
  }

  const groups = document.querySelectorAll(".gv-views");
  for (const group of groups) {
    const views = group.querySelectorAll(".gv-view");
    const bar = Object.assign(document.createElement("div"), { className: "gv-tabs" });
    for (const view of views) {
      const label = view.querySelector(".gv-label");
      view.dataset.run = label.textContent.split(":")[0];
      if (views.length === 1) continue;
      view.tab = Object.assign(document.createElement("button"), { textContent: label.textContent });
      view.tab.addEventListener("click", () => {
        // Every figure on the page follows, and the one that was clicked stays where it is.
        const top = bar.getBoundingClientRect().top;
        groups.forEach((each) => select(each, view.dataset.run));
        const hold = () => scrollBy({ top: bar.getBoundingClientRect().top - top, behavior: "instant" });
        hold();
        setTimeout(hold, 0);
      });
      bar.append(view.tab);
      label.remove();
    }
    views[0].before(bar);
    select(group, views[0].dataset.run);
  }
});
