// Sorts and filters the studies, and draws the distributions of those that are shown.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const FIRST_VALUE_COLUMN = 3;
const [BINS, WIDTH_PX, BAR_PX] = [20, 160, 30];

const studies = all("tbody").map((body) => {
  const cells = [...body.rows[0].cells];
  const keys = cells.map((cell) => ("value" in cell.dataset ? Number(cell.dataset.value) : null));
  keys[1] = cells[1].textContent;
  return { body, keys, words: `${keys[1]} ${body.rows[1].textContent}`.toLowerCase() };
});
const valuesOf = (some, column) => some.map((study) => study.keys[column]).filter((value) => value !== null);

// A histogram keeps the whole cohort's range, so that it can be compared from one filter to the next.
const cards = all(".distributions > div").map((card, place) => {
  const column = FIRST_VALUE_COLUMN + place;
  const values = valuesOf(studies, column);
  return { card, column, limits: all("input", card), low: Math.min(...values), high: Math.max(...values) };
});

function drawDistribution({ card, column, low, high }, shown) {
  const values = valuesOf(shown, column).sort((a, b) => a - b);
  const text = (value) => value.toFixed(card.dataset.decimals).replace("-", "−");
  const counts = Array(BINS).fill(0);
  for (const value of values) counts[Math.min(Math.floor((BINS * (value - low)) / (high - low || 1)), BINS - 1)]++;
  const bars = counts.map((count, bin) => {
    const height = count && Math.max((BAR_PX * count) / Math.max(...counts), 2); // one outlier still shows
    return `<rect x="${(bin * WIDTH_PX) / BINS}" y="${BAR_PX - height}" width="${WIDTH_PX / BINS - 1}" height="${height}">
      <title>${count} of ${values.length}</title></rect>`;
  });
  card.querySelector("svg").innerHTML =
    `${bars.join("")}<text y="42">${text(low)}</text><text x="${WIDTH_PX}" y="42" text-anchor="end">${text(high)}</text>`;
  const median = (values[(values.length - 1) >> 1] + values[values.length >> 1]) / 2;
  card.querySelector(".count").textContent = `${values.length} of ${shown.length}${values.length ? `, median ${text(median)}` : ""}`;
}

function filter() {
  const standings = all("[name=standing]:checked").map((box) => box.value);
  const [search, kind] = [byId("search").value.toLowerCase(), byId("kind").value];
  const limited = cards.filter(({ limits }) => limits.some((input) => input.value));
  // An empty limit is NaN, which no value lies beyond.
  const within = (value, [from, to]) => value !== null && !(value < from.valueAsNumber || value > to.valueAsNumber);
  for (const { body, keys, words } of studies) {
    const wanted = standings.includes(body.dataset.standing) && words.includes(search) && (!kind || body.dataset.kind === kind);
    body.hidden = !(wanted && limited.every(({ column, limits }) => within(keys[column], limits)));
  }
  const shown = studies.filter((study) => !study.body.hidden);
  cards.forEach((card) => drawDistribution(card, shown));
  byId("shown").textContent = `${shown.length} of ${studies.length} shown.`;
  byId("mixed").hidden = new Set(shown.map((study) => study.body.dataset.kind).filter(Boolean)).size < 2;
}

// What was not measured comes last in either direction.
function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  all("thead th").forEach((each) => (each.ariaSort = null));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const names = new Intl.Collator("en", { numeric: true });
  const sorted = studies.toSorted((first, second) => {
    const [a, b] = [first, second].map((study) => study.keys[heading.cellIndex]);
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? names.compare(a, b) : a - b);
  });
  document.querySelector("table").append(...sorted.map((study) => study.body));
}

all("thead button").forEach((button) => (button.onclick = () => sortBy(button.parentNode)));
byId("filters").oninput = filter;
byId("filters").onreset = () => setTimeout(filter); // the fields are emptied after this event
byId("filters").onsubmit = (event) => event.preventDefault();
// Pictures that were never scrolled to are not loaded yet.
addEventListener("beforeprint", () => all("img").forEach((picture) => (picture.loading = "eager")));
filter();
