// Draws the player's figure. Its markup holds only numbers and the program's own words.
const data = JSON.parse(byId("player").textContent);
const [TITLE_PX, LABEL_PX, KEY_PX, GAP_PX] = [26, 32, 42, 4];
const LEAST_CELL_PX = 165; // the longest name of a plane
const MOST_PX_PER_MM = 4; // beyond it the previews only blur
const [POINT, LOST, DRAWN, LEFT_OUT, CHAMBER] = ["#ffd23f", "#ff3b30", "#3ddc84", "#c3c8ce", "#33d9f2"];

function unpacked(text, width) {
  const values = new Int16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  return Array.from({ length: values.length / width }, (_, row) => values.subarray(row * width, (row + 1) * width));
}

// The number of columns at which the planes, all on one scale, are largest.
function bestGrid(width, height) {
  const [wideMm, highMm] = [0, 1].map((axis) => Math.max(...data.planes.map((plane) => plane.mm[axis])));
  const most = Math.max(1, Math.min(data.planes.length, Math.floor(width / LEAST_CELL_PX)));
  const grids = Array.from({ length: most }, (_, fewer) => {
    const rows = Math.ceil(data.planes.length / (most - fewer));
    const columns = Math.ceil(data.planes.length / rows);
    const room = (height - TITLE_PX - KEY_PX) / rows - LABEL_PX;
    const scale = Math.min((width / columns - GAP_PX) / wideMm, room / highMm, MOST_PX_PER_MM);
    return { columns, rows, scale, cellHeight: scale * highMm + LABEL_PX };
  });
  return grids.reduce((best, grid) => (grid.scale > 1.15 * best.scale ? grid : best));
}

function layOut(width, mostHeight) {
  const { columns, rows, scale, cellHeight } = bestGrid(width, mostHeight);
  const height = TITLE_PX + rows * cellHeight + KEY_PX;
  const cells = data.planes.map((plane, place) => {
    const [wide, high] = (plane.px = plane.mm.map((mm) => mm * scale));
    const x = (((place % columns) + 0.5) * width) / columns;
    const y = TITLE_PX + Math.floor(place / columns) * cellHeight;
    return `<g transform="translate(${x} ${y})">
      <text class="plane" y="13">${plane.name}</text><text y="27" font-size="11" fill="#aab3bd">${plane.detail}</text>
      <g transform="translate(${-wide / 2} ${(cellHeight + LABEL_PX - high) / 2})">
        <svg class="film" width="${wide}" height="${high}" preserveAspectRatio="none">
          <image width="${plane.size[0]}" height="${plane.size[1] * data.frames.length}" href="${plane.film}"/>
        </svg>
        <g class="overlay" fill="none" stroke-linecap="round"></g>
      </g></g>`;
  });
  byId("planes").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("planes").innerHTML = `<rect width="${width}" height="${height}" rx="8" fill="black"/>
    <text id="instant" x="${width / 2}" y="19" font-size="13" font-weight="bold"></text>${cells.join("")}
    <g id="key" transform="translate(${width / 2} ${height - KEY_PX})" font-size="11"></g>`;
}

function draw(index, component, withOverlay) {
  const { number, ms, mark, drawn } = data.frames[index];
  const words = [`Frame ${number}`, ms !== null && `${ms} ms`, mark, drawn && "drawn by the user"];
  byId("instant").textContent = words.filter(Boolean).join(" · ");
  const [films, overlays] = [all("#planes .film"), all("#planes .overlay")];
  data.planes.forEach((plane, place) => {
    films[place].setAttribute("viewBox", `0 ${index * plane.size[1]} ${plane.size.join(" ")}`);
    const at = (...xy) => xy.map((value, axis) => ((value * plane.px[axis]) / plane.size[axis] / data.subpixels).toFixed(1));
    const parts = [outline(plane, index, component, at), chambers(plane, index, at), drawings(plane, index, at), dots(plane, index, at)];
    overlays[place].innerHTML = withOverlay ? parts.join("") : "";
  });
  byId("key").innerHTML = withOverlay ? colourScale(data.scales[component]) + symbols(drawn) : "";
}

const path = (lines, at) => lines.map(([x0, y0, x1, y1]) => `M${at(x0, y0)}L${at(x1, y1)}`).join("");

function outline(plane, index, component, at) {
  const lines = unpacked(plane.lines[index], 6 + data.scales.length);
  const hue = (line) => data.scales[component]?.palette[line[6 + component]] ?? (line[5] ? POINT : LEFT_OUT);
  const lifted = lines.filter((line) => `region-${line[4]}` === liftedItem);
  const runs = [...Map.groupBy(lines, (line) => `${line[4]} ${hue(line)}`).values()].map((run) => {
    const item = run[0][4] ? `data-item="region-${run[0][4]}"` : "";
    return `<path ${item} d="${path(run, at)}" stroke="${hue(run[0])}" stroke-width="2.6"/>`;
  });
  return `<path class="lifted" d="${path(lifted, at)}" stroke="${POINT}" stroke-width="9"/>
    <path d="${path(lines, at)}" stroke="#222" stroke-width="4"/>${runs.join("")}`;
}

function chambers(plane, index, at) {
  const byHeld = Map.groupBy(unpacked(plane.chambers[index], 5), (line) => line[4]);
  const paths = [...byHeld].map(
    ([held, lines]) => `<path class="chamber" d="${path(lines, at)}" stroke="${held ? CHAMBER : LEFT_OUT}" stroke-width="2"/>`,
  );
  return paths.join("");
}

function drawings(plane, index, at) {
  const marks = unpacked(plane.marks[index], 3).map(
    ([x, y, off]) => `<path class="drawn" d="M${at(x, y)}m0-6l6 6-6 6-6-6z" fill="${off ? "none" : DRAWN}"/>`,
  );
  const borders = path(unpacked(plane.borders[index], 4), at);
  return `<g stroke="${DRAWN}" stroke-width="1.3">${borders && `<path class="drawn" d="${borders}"/>`}${marks.join("")}</g>`;
}

function dots(plane, index, at) {
  const shapes = unpacked(plane.dots[index], 5).map(([x, y, point, off, lost]) => {
    const isLifted = [`point-${point}`, `pair-${point}`, `pair-${point - 1}`].includes(liftedItem);
    const size = point < 0 ? 1.2 : isLifted ? 7 : 3.5;
    const item = point < 0 ? "" : `data-item="point-${point}" pointer-events="all"`;
    const [cx, cy] = at(x, y);
    const cross = `M${cx} ${cy}m${-size} ${-size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
    return lost
      ? `<path class="lost" ${item} d="${cross}" stroke="${LOST}" stroke-width="${size / 2}"/>`
      : `<circle ${item} cx="${cx}" cy="${cy}" r="${size}" stroke="${POINT}" fill="${off ? "none" : POINT}"/>`;
  });
  return shapes.join("");
}

function colourScale(scale) {
  if (!scale) return "";
  const shades = scale.palette.slice(0, -1);
  const ramp = shades.map((hue, step) => `<rect x="${32 + 2 * step}" y="9" width="2.5" height="9" fill="${hue}"/>`);
  return `<text x="-12" y="18" text-anchor="end">${scale.name[0].toUpperCase() + scale.name.slice(1)} strain, %</text>
    <text x="28" y="18" text-anchor="end">−${scale.limit}</text>${ramp.join("")}
    <text x="${37 + 2 * shades.length}" y="18" text-anchor="start">${scale.limit}</text>`;
}

function symbols(isDrawn) {
  const has = (kind) => data.planes.some((plane) => plane[kind].some(Boolean));
  const [hasLines, hasDots] = [has("lines"), has("dots")];
  const entries = [
    hasLines && [LEFT_OUT, "—", "not measured"],
    has("chambers") && [CHAMBER, "—", "RV or atrium"],
    hasDots && [POINT, "●", "point"],
    hasDots && !hasLines && [POINT, "○", "off the plane"],
    hasDots && [LOST, "×", "lost"],
    isDrawn && [DRAWN, "—", "drawn by the user"],
  ];
  const spans = entries.filter(Boolean).map(([hue, sign, text]) => `<tspan dx="12" fill="${hue}">${sign}</tspan> ${text}`);
  return `<text y="34">${spans.join("")}</text>`;
}
