// Sorts and filters each table of machines. A cell's data-key is the number that it is sorted by.
const byName = new Intl.Collator("en", { numeric: true }).compare;

function sort(table, heading) {
  const column = heading.cellIndex;
  // The name and the status start at the lowest, and figures at the highest.
  const rising = heading.ariaSort ? heading.ariaSort === "descending" : column < 2;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = rising ? "ascending" : "descending";

  const sign = rising ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    if (column === 0) return sign * byName(a.textContent, b.textContent);
    const missing = (a.dataset.key === undefined) - (b.dataset.key === undefined);
    return missing || sign * (a.dataset.key - b.dataset.key) || 0; // missing values come last
  });
  table.tBodies[0].append(...rows);
}

function filter(table, text, output) {
  const wanted = text.toLowerCase().split(/\s+/);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const words = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
    row.hidden = !wanted.every((word) => words.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  output.value = shown < rows.length ? `${shown} of ${rows.length} machines` : "";
}

for (const section of document.querySelectorAll(".machines")) {
  const [table, input, output] = ["table", "input", "output"].map((s) => section.querySelector(s));
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sort(table, heading));
  }
  input.addEventListener("input", () => filter(table, input.value, output));
  input.parentNode.hidden = false;
}
