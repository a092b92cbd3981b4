// The map: a dot for each sample, coloured by its group, and the largest groups' names.

const canvas = byId("map");
const MAP_MARGIN = 14, MAX_ZOOM = 64;
const MAX_ROUND_DOTS = 6000; // More are drawn as squares, which is several times as fast.
const MAX_MAP_LABELS = 60, MAX_LABEL_LENGTH = 18, LABEL_HEIGHT = 22;
const mapped = everyIndex.filter(hasContent);
const camera = { zoom: 1, x: about.steps / 2, y: about.steps / 2, width: 1, height: 1 };
let mapLabels = [], isDrawDue = false;

const scaleX = () => (camera.zoom * (camera.width - 2 * MAP_MARGIN)) / about.steps;
const scaleY = () => (camera.zoom * (camera.height - 2 * MAP_MARGIN)) / about.steps;
const toScreenX = (x) => camera.width / 2 + (x - camera.x) * scaleX();
const toScreenY = (y) => camera.height / 2 + (y - camera.y) * scaleY();
const dotOf = (index) => [toScreenX(listing.x[index]), toScreenY(listing.y[index])];
const isOnScreen = (x, y) => x >= 0 && y >= 0 && x <= camera.width && y <= camera.height;

function byMapGroup(indices) {
  const groups = groupOfSample[view.level ?? ANSWER], members = new Map();
  for (const index of indices) if (hasContent(index)) addTo(members, groups[index] ?? clusterOf(index), index);
  return members;
}

function placeMapLabels() {
  const median = (indices, values) => Int32Array.from(indices.map((index) => values[index])).sort()[indices.length >> 1];
  mapLabels = [...byMapGroup(mapped)]
    .map(([group, own]) => ({ group, x: median(own, listing.x), y: median(own, listing.y) }))
    .sort((a, b) => b.group.size - a.group.size);
}

function drawMapSoon() {
  if (!isDrawDue) requestAnimationFrame(drawMap);
  isDrawDue = true;
}

function drawMap() {
  isDrawDue = false;
  Object.assign(camera, { width: canvas.clientWidth, height: canvas.clientHeight });
  canvas.width = camera.width * devicePixelRatio;
  canvas.height = camera.height * devicePixelRatio;
  const pen = canvas.getContext("2d"), theme = getComputedStyle(canvas), listed = byMapGroup(view.listed);
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (view.listed.length < everyIndex.length) {
    pen.fillStyle = theme.getPropertyValue("--line");
    drawDots(pen, mapped, mapped.length);
  }
  pen.globalAlpha = 0.8;
  for (const [group, own] of listed) {
    pen.fillStyle = group.colour;
    drawDots(pen, own, view.listed.length);
  }
  pen.globalAlpha = 1;
  drawLabels(pen, theme, mapLabels.filter(({ group }) => listed.has(group)));
  placeRing(byId("marker"), view.open);
  pointAt(null);
}

/** The dots are smaller the more of them, `among`, share the map. */
function drawDots(pen, indices, among) {
  const room = Math.sqrt((camera.width * camera.height * camera.zoom) / Math.max(among, mapped.length / 4));
  const radius = clamp(room / 4, among > MAX_ROUND_DOTS ? 0.7 : 1.6, 4.5), isRound = among / camera.zoom <= MAX_ROUND_DOTS;
  for (const index of indices) {
    const x = toScreenX(listing.x[index]), y = toScreenY(listing.y[index]);
    if (!isOnScreen(x, y)) continue;
    if (isRound) {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    } else pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  }
}

/** Larger groups come first, and a name that would cover another is skipped. */
function drawLabels(pen, theme, labels) {
  Object.assign(pen, {
    font: `600 11px ${theme.fontFamily}`, textAlign: "center", textBaseline: "middle", lineWidth: 3, lineJoin: "round",
    strokeStyle: theme.getPropertyValue("--panel"), fillStyle: theme.color,
  });
  const drawn = [];
  for (const label of labels) {
    const y = toScreenY(label.y), { name, number } = label.group;
    if (!isOnScreen(toScreenX(label.x), y)) continue;
    const short = name.length > MAX_LABEL_LENGTH ? `${name.slice(0, MAX_LABEL_LENGTH - 1)}…` : name;
    const text = name === `Cluster ${number}` ? number : short;
    const half = pen.measureText(text).width / 2 + 6, x = clamp(toScreenX(label.x), half, camera.width - half);
    if (drawn.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < LABEL_HEIGHT)) continue;
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
    if (drawn.push({ x, y, half }) === MAX_MAP_LABELS) break;
  }
}

function placeRing(ring, index) {
  ring.hidden = index === null || !hasContent(index);
  if (!ring.hidden) [ring.style.left, ring.style.top] = dotOf(index).map((place) => `${place}px`);
}

const pointAt = (index) => placeRing(byId("pointer"), index);

function moveCamera(zoom, x, y) {
  camera.zoom = clamp(zoom, 1, MAX_ZOOM);
  const edge = about.steps / 2 / camera.zoom;
  camera.x = clamp(x, edge, about.steps - edge);
  camera.y = clamp(y, edge, about.steps - edge);
  canvas.classList.toggle("zoomed", camera.zoom > 1);
  drawMapSoon();
}

new ResizeObserver(drawMapSoon).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawMapSoon);
