const { figures, outcomes, threshold } = JSON.parse(
  document.getElementById("report-data").textContent,
);

for (const [name, { data, layout }] of Object.entries(figures)) {
  const place = document.getElementById(`chart-${name}`);
  place.style.height = `${layout.height}px`;
  Plotly.newPlot(place, data, layout, { displayModeBar: false, responsive: true });
}

const slider = document.getElementById("slider");

function showOutcome() {
  const outcome = outcomes[slider.valueAsNumber];
  for (const cell of document.querySelectorAll("[data-count]")) {
    cell.textContent = outcome[cell.dataset.count].toLocaleString("en");
  }
  for (const cell of document.querySelectorAll("[data-figure]")) {
    cell.textContent = outcome[cell.dataset.figure].toFixed(3);
  }
  slider.ariaValueText = outcome.threshold.toFixed(3);
  const x = outcome.threshold;
  const line = { color: "#1f2933", dash: "dot", width: 1.5 };
  Plotly.relayout("chart-trade-off", { shapes: [{ type: "line", x0: x, x1: x, y0: 0, y1: 1, line }] });
}

function resetSlider() {
  slider.value = outcomes.findIndex((outcome) => outcome.threshold === threshold);
  showOutcome();
}

slider.addEventListener("input", showOutcome);
document.getElementById("reset").addEventListener("click", resetSlider);
resetSlider();

const fold = (text) => text.normalize("NFKC").toLowerCase();
const search = document.getElementById("search");
const kind = document.getElementById("kind");
const mistakes = [...document.querySelectorAll("#mistakes tbody tr")].map((row) => ({
  row,
  text: fold([...row.cells].slice(0, 3).map((cell) => cell.textContent).join("\n")),
}));

function filterMistakes() {
  const words = fold(search.value).split(/\s+/);
  for (const { row, text } of mistakes) {
    const wanted = !kind.value || row.dataset.kind === kind.value;
    row.hidden = !(wanted && words.every((word) => text.includes(word)));
  }
  const shown = mistakes.filter(({ row }) => !row.hidden).length;
  document.getElementById("shown").textContent = `${shown.toLocaleString("en")} shown`;
}

search.addEventListener("input", filterMistakes);
kind.addEventListener("input", filterMistakes);
filterMistakes();
