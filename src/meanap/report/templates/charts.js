"use strict";

// A chart takes its width from the page, so one in a closed panel waits until that opens.
function drawCharts() {
  for (const holder of document.querySelectorAll(".chart:not(.drawn)")) {
    if (holder.closest("details:not([open])")) continue;
    holder.classList.add("drawn");
    const spec = JSON.parse(holder.nextElementSibling.textContent);
    const narrow = holder.clientWidth < 440;
    Object.assign(spec.config.legend, { columns: narrow ? 2 : 4, labelLimit: 110 });
    if (narrow) spec.config.axis.labelLimit = 105;
    vegaEmbed(holder, spec, { actions: false, renderer: "svg" });
  }
}

document.addEventListener("toggle", drawCharts, true);
drawCharts();
