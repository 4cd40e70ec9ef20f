const { figures, stops } = JSON.parse(document.getElementById("report-data").textContent);

// On a narrow screen each row becomes a card, in which every cell names its column.
for (const { parentElement: table, rows: [head] } of document.querySelectorAll("thead")) {
  table.classList.add("cards");
  for (const cell of table.querySelectorAll("td:not([colspan])")) {
    cell.dataset.column = head.cells[cell.cellIndex].textContent;
  }
}

for (const [name, { data, layout }] of Object.entries(figures)) {
  const place = document.getElementById(`chart-${name}`);
  place.style.height = `${layout.height}px`;
  Plotly.newPlot(place, data, layout, { displayModeBar: false, responsive: true });
}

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
  document.getElementById("shown").textContent = shown.toLocaleString("en");
}

search.addEventListener("input", filterMistakes);
kind.addEventListener("input", filterMistakes);
filterMistakes();
