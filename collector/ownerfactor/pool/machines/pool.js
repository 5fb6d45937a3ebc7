// Searches and sorts the tables of machines. A cell's data-key is the number that it is sorted by.
const byName = new Intl.Collator("en", { numeric: true }).compare;
const search = document.querySelector(".filter");
const tables = [...document.querySelectorAll(".machines table")];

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
  table.tBodies[0].replaceChildren(...rows);
  filter();
}

function filter() {
  const text = search.querySelector("input").value.trim();
  // HTCondor prints a machine as slot1@host, and often in quotes.
  const wanted = text.toLowerCase().replace(/\S*@|["',]/g, "").split(/\s+/);
  let found = 0;
  let all = 0;
  for (const table of tables) {
    let matches = 0;
    for (const row of [...table.tBodies[0].rows]) {
      const words = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
      row.hidden = !wanted.every((word) => words.includes(word)) || ++matches > table.dataset.most;
    }
    table.closest("section").hidden = !matches;
    found += matches;
    all += table.tBodies[0].rows.length;
  }
  const [some, total] = [found, all].map((number) => number.toLocaleString("en"));
  search.querySelector("output").value = text && `Filtered by “${text}”: ${some} of ${total} machines`;
  document.body.classList.toggle("filtered", text !== "");
}

if (search) {
  for (const table of tables) {
    for (const heading of table.tHead.rows[0].cells) {
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      heading.append(button);
      heading.addEventListener("click", () => sort(table, heading));
    }
  }
  search.hidden = false;
  search.addEventListener("input", filter);
  // After Back, the browser puts the word in the box again, and fires no event for that.
  addEventListener("pageshow", () => setTimeout(filter));
  document.querySelector(".lead a")?.addEventListener("click", () => {
    search.querySelector("input").value = "";
    filter();
  });
}
