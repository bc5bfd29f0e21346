// The player's controls.
const PRINT_PX = [604, 620]; // 16 cm, which A4 leaves between margins of 2.5 cm
const SPARE_PX = 24;
const [BEAT_MS, SLOWEST_STEP_MS] = [1800, 150];
const indexOf = (mark) => data.frames.findIndex((frame) => frame.mark === mark);
const restingIndex = Math.max(indexOf("end-systole"), 0);
let timer = null;

function show(index = byId("frame").valueAsNumber) {
  byId("frame").value = index;
  draw(index, byId("component").selectedIndex, byId("overlay").checked);
  // While playing, a cursor in every plot would only distract.
  for (const cursor of all(".cursor")) {
    cursor.setAttribute("transform", `translate(${timer ? -9 : data.frames[index].plotPx})`);
  }
}

// The nearest frame in that direction, round the end, that is wanted.
function following(step, wanted = () => true) {
  let index = byId("frame").valueAsNumber;
  do index = (index + step + data.frames.length) % data.frames.length;
  while (!wanted(data.frames[index]));
  return index;
}

function play() {
  const stepMs = Math.min(BEAT_MS / data.frames.length, SLOWEST_STEP_MS);
  timer = setInterval(() => show(following(1, (frame) => frame.plays)), stepMs);
  byId("play").textContent = "Pause";
}

function stopAt(index) {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
  show(index);
}

function fitScreen() {
  const around = byId("tracking").offsetHeight - byId("planes").clientHeight;
  layOut(byId("tracking").clientWidth, Math.max(innerHeight - around - SPARE_PX, 300));
  show();
}

byId("play").onclick = () => (timer ? stopAt() : play());
byId("previous").onclick = () => stopAt(following(-1));
byId("next").onclick = () => stopAt(following(1));
byId("drawn").onclick = () => stopAt(following(1, (frame) => frame.drawn));
all("[data-mark]").forEach((button) => (button.onclick = () => stopAt(indexOf(button.dataset.mark))));
byId("frame").oninput = () => stopAt();
byId("component").onchange = byId("overlay").onchange = () => show();
document.addEventListener("lift", () => show());
addEventListener("resize", fitScreen);
addEventListener("afterprint", fitScreen);
addEventListener("beforeprint", () => {
  byId("overlay").checked = true;
  layOut(...PRINT_PX);
  stopAt(restingIndex);
});

fitScreen();
stopAt(restingIndex);
if (!matchMedia("(prefers-reduced-motion: reduce)").matches) play();
