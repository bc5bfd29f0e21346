const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("player").textContent);
const unpacked = (text) => new Int16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const SHARPNESS = 2;

// One scale for all planes: as large as lets up to six stand in a row.
const rowCount = Math.ceil(data.planes.length / 6);
const widthMm = data.planes.reduce((sum, plane) => sum + plane.mm[0], 0) / rowCount;
const heightMm = Math.max(...data.planes.map((plane) => plane.mm[1]));
const pixelsPerMm = Math.min((rowCount > 1 ? 1000 : 1120) / widthMm, 380 / heightMm);

const views = data.planes.map((plane) => {
  const canvas = byId("planes").appendChild(document.createElement("canvas"));
  [canvas.width, canvas.height] = plane.mm.map((mm) => Math.round(mm * pixelsPerMm * SHARPNESS));
  canvas.style.width = `${canvas.width / SHARPNESS}px`;
  const film = new Image();
  film.onload = () => show();
  film.src = plane.film;
  return { canvas, film, size: plane.size, lines: plane.lines.map(unpacked), dots: plane.dots.map(unpacked) };
});

function draw({ canvas, film, size, lines, dots }, index) {
  const pen = canvas.getContext("2d");
  if (film.complete) pen.drawImage(film, 0, index * size[1], ...size, 0, 0, canvas.width, canvas.height);
  if (!byId("overlay").checked) return;
  const place = (values, at) => [
    (values[at] * canvas.width) / size[0] / data.subpixels,
    (values[at + 1] * canvas.height) / size[1] / data.subpixels,
  ];
  const component = byId("component").selectedIndex;
  const [ends, marks] = [lines[index], dots[index]];
  pen.lineCap = "round";
  for (const isHalo of [true, false]) {
    pen.lineWidth = (isHalo ? 4 : 2.6) * SHARPNESS;
    for (let at = 0; at < ends.length; at += 4 + data.components.length) {
      pen.strokeStyle = isHalo ? "#222" : (data.palettes[component]?.[ends[at + 4 + component]] ?? "silver");
      pen.beginPath();
      pen.moveTo(...place(ends, at));
      pen.lineTo(...place(ends, at + 2));
      pen.stroke();
    }
  }
  pen.lineWidth = SHARPNESS;
  pen.fillStyle = pen.strokeStyle = "#ffd23f";
  for (let at = 0; at < marks.length; at += 3) {
    const kind = marks[at + 2];
    pen.beginPath();
    pen.arc(...place(marks, at), (kind ? 3.5 : 1.5) * SHARPNESS, 0, 2 * Math.PI);
    kind === 2 ? pen.stroke() : pen.fill();
  }
}

function show(index = byId("frame").valueAsNumber) {
  const { number, ms, mark } = data.frames[index];
  byId("frame").value = index;
  byId("instant").value = [`Frame ${number}`, ms !== null && `${ms} ms`, mark].filter(Boolean).join(" · ");
  views.forEach((view) => draw(view, index));
}

let timer = null;
function play(playing) {
  clearInterval(timer);
  const step = () => show((byId("frame").valueAsNumber + 1) % data.frames.length);
  timer = playing ? setInterval(step, Math.min(1800 / data.frames.length, 150)) : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

byId("play").onclick = () => play(timer === null);
byId("frame").oninput = () => (play(false), show());
byId("component").onchange = byId("overlay").onchange = () => show();
show(Math.max(data.frames.findIndex((frame) => frame.mark === "end-systole"), 0));
play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
