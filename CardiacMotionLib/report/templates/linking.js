// Whatever shares a data-item is one segment, level, point or pair, and is lifted together.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const readouts = JSON.parse(byId("readouts").textContent);
const ARROW_STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
let liftedItem = null;
let keptItem = null;

function lift(item) {
  if (item === liftedItem) return;
  liftedItem = item;
  all(".copy").forEach((copy) => copy.remove());
  all(".lifted").forEach((element) => element.classList.remove("lifted"));
  all("svg:has(.curves)").forEach(liftCurve);
  for (const element of all(`.linked:not(.curves) > [data-item="${item}"]`)) {
    element.classList.add("lifted");
    if (element instanceof SVGElement) {
      addCopy(element.parentNode, element.firstChild, { fill: "none", stroke: "#1d2733", "stroke-width": 2.5 });
    }
  }
  const lines = (readouts[item] ?? []).map((text) => Object.assign(document.createElement("span"), { textContent: text }));
  byId("readout").replaceChildren(...lines);
  document.dispatchEvent(new Event("lift"));
}

function liftCurve(plot) {
  const [curves, subtitle] = [plot.querySelector(".curves"), plot.querySelector(".subtitle")];
  const curve = curves.querySelector(`[data-item="${liftedItem}"]`);
  curves.setAttribute("opacity", curve ? 0.22 : 1);
  subtitle.setAttribute("visibility", curve ? "hidden" : "visible");
  if (!curve) return;
  addCopy(plot, curve, { fill: "none", "stroke-width": 3, "stroke-linecap": "round", "stroke-linejoin": "round" });
  addCopy(plot, subtitle, { visibility: "visible", fill: "#1d2733" }).textContent = curve.ariaLabel;
}

// SVG has no stacking order but that of its elements, and moving one would cost it the focus.
function addCopy(parent, element, attributes) {
  const copy = parent.appendChild(element.cloneNode(true));
  ["data-item", "tabindex", "role", "aria-label"].forEach((name) => copy.removeAttribute(name));
  Object.entries({ class: "copy", ...attributes }).forEach(([name, value]) => copy.setAttribute(name, value));
  return copy;
}

const itemOf = (event) => event.target.closest?.("[data-item]")?.dataset.item ?? null;
document.addEventListener("pointerover", (event) => lift(itemOf(event) ?? keptItem));
document.addEventListener("focusin", (event) => lift(itemOf(event) ?? keptItem));
document.addEventListener("click", (event) => {
  if (event.target.closest("a, button, input, label")) return;
  keptItem = itemOf(event) === keptItem ? null : itemOf(event);
  lift(keptItem);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") lift((keptItem = null));
  if (event.key === "Enter" && itemOf(event)) keptItem = itemOf(event);
});
addEventListener("beforeprint", () => lift((keptItem = null)));

// Each figure and table is one stop of the Tab key, within which the arrows move.
for (const group of all(".linked")) {
  const members = all("[data-item]", group);
  members.forEach((member, place) => {
    member.setAttribute("tabindex", place ? -1 : 0);
    member.onkeydown = (event) => {
      if (!(event.key in ARROW_STEPS)) return;
      event.preventDefault();
      members.at((place + ARROW_STEPS[event.key]) % members.length).focus();
    };
  });
}

// A thin curve is hard to hit, so each gets a wide, unseen twin.
for (const path of all(".curves [data-item] path")) {
  addCopy(path.parentNode, path, { class: "screen", stroke: "transparent", "stroke-width": 6, "stroke-dasharray": "none" });
}
