// A figure is saved as it shows, with the study's name and verdict below it.
const SOURCE_PX = 18;

function standalone(shown) {
  const svg = shown.cloneNode(true);
  all(".screen", svg).forEach((element) => element.remove());
  const { width, height } = shown.viewBox.baseVal;
  const { name, verdict } = document.body.dataset;
  svg.setAttribute("viewBox", `0 0 ${width} ${height + SOURCE_PX}`);
  svg.setAttribute("width", width);
  svg.setAttribute("height", height + SOURCE_PX);
  svg.insertAdjacentHTML("afterbegin", `<title></title><rect width="100%" height="100%" fill="white"/>`);
  svg.firstChild.textContent = shown.ariaLabel;
  svg.insertAdjacentHTML("beforeend", `<text x="${width / 2}" y="${height + 13}" font-size="10" fill="#525e6b"></text>`);
  svg.lastChild.textContent = [name, `Verdict: ${verdict}`].filter(Boolean).join(" · ");
  return new XMLSerializer().serializeToString(svg);
}

for (const svg of all("figure > svg")) {
  const button = Object.assign(document.createElement("button"), { className: "save screen", textContent: "SVG" });
  button.ariaLabel = button.title = `Save as SVG: ${svg.ariaLabel}`;
  button.onclick = () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([standalone(svg)], { type: "image/svg+xml" }));
    link.download = `${document.body.dataset.name} ${svg.ariaLabel}`.trim().replace(/[^\p{L}\p{N}]+/gu, "-") + ".svg";
    link.click();
  };
  svg.after(button);
}
