const slider = document.getElementById("slider");

function showOutcome() {
  const outcome = stops[slider.valueAsNumber];
  for (const cell of document.querySelectorAll("[data-count]")) {
    cell.textContent = outcome[cell.dataset.count].toLocaleString("en");
  }
  for (const cell of document.querySelectorAll("[data-figure]")) {
    cell.textContent = outcome[cell.dataset.figure].toFixed(3);
  }
  document.getElementById("own").hidden = Boolean(outcome.lines);
  document.getElementById("recipe").hidden = !outcome.lines;
  document.getElementById("lines").textContent = outcome.lines ?? "";
  for (const note of document.querySelectorAll("[data-stop]")) {
    note.hidden = note.dataset.stop !== slider.value;
  }
  slider.ariaValueText = outcome.threshold.toFixed(3);
  const x = outcome.threshold;
  const line = { color: "#1f2933", dash: "dot", width: 1.5 };
  Plotly.relayout("chart-trade-off", { shapes: [{ type: "line", x0: x, x1: x, y0: 0, y1: 1, line }] });
}

function resetSlider() {
  slider.value = stops.findIndex((stop) => !stop.lines);
  showOutcome();
}

slider.addEventListener("input", showOutcome);
document.getElementById("reset").addEventListener("click", resetSlider);
resetSlider();
