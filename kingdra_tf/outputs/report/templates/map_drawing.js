// The map: a dot for each sample, coloured by its group, and the largest groups' names.

const canvas = byId("map");
const MAP_MARGIN = 14, MAX_ZOOM = 64;
const MAX_ROUND_DOTS = 5000; // More are drawn as squares, which is several times as fast.
const MAX_MAP_LABELS = 60, MAX_LABEL_LENGTH = 18, LABEL_HEIGHT = 22;
const mapped = everyIndex.filter(hasContent);
const camera = { zoom: 1, x: about.steps / 2, y: about.steps / 2, width: 1, height: 1 };
let mapLabels = [], isDrawDue = false;

const scaleX = () => (camera.zoom * (camera.width - 2 * MAP_MARGIN)) / about.steps;
const scaleY = () => (camera.zoom * (camera.height - 2 * MAP_MARGIN)) / about.steps;
const toScreenX = (x) => camera.width / 2 + (x - camera.x) * scaleX();
const toScreenY = (y) => camera.height / 2 + (y - camera.y) * scaleY();
const dotOf = (index) => [toScreenX(listing.x[index]), toScreenY(listing.y[index])];
const mapGroupOf = (index) => groupOfSample[view.level ?? ANSWER][index] ?? clusterOf(index);
const isOnScreen = (x, y) => x >= 0 && y >= 0 && x <= camera.width && y <= camera.height;

function placeMapLabels() {
  const median = (indices, values) => Int32Array.from(indices.map((index) => values[index])).sort()[indices.length >> 1];
  const members = new Map();
  for (const index of mapped) addTo(members, mapGroupOf(index), index);
  mapLabels = [...members]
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
  if (!canvas.width || !canvas.height) return;
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  const theme = getComputedStyle(canvas), grey = theme.getPropertyValue("--line");
  const listed = view.listed.filter(hasContent);
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (listed.length < mapped.length) drawDots(pen, mapped, () => grey);
  drawDots(pen, listed, (index) => mapGroupOf(index).colour);
  const listedGroups = new Set(listed.map(mapGroupOf));
  drawLabels(pen, theme, mapLabels.filter(({ group }) => listedGroups.has(group)));
  placeRing(byId("marker"), view.open);
  pointAt(null);
}

/** The dots are smaller the more of them share the map. */
function drawDots(pen, indices, colourOf) {
  const room = Math.sqrt((camera.width * camera.height * camera.zoom) / Math.max(indices.length, mapped.length / 4));
  const shown = indices.filter((index) => isOnScreen(toScreenX(listing.x[index]), toScreenY(listing.y[index])));
  if (shown.length > MAX_ROUND_DOTS) return drawPixels(pen, shown, colourOf, clamp(room / 2, 1, 4));
  pen.globalAlpha = 0.8;
  for (const index of shown) {
    pen.fillStyle = colourOf(index);
    pen.beginPath();
    pen.arc(...dotOf(index), clamp(room / 4, 1.6, 4.5), 0, 2 * Math.PI);
    pen.fill();
  }
  pen.globalAlpha = 1;
}

/** Squares, written straight into the canvas's pixels. */
function drawPixels(pen, indices, colourOf, size) {
  const { width, height } = canvas, image = pen.getImageData(0, 0, width, height), pixels = new Uint32Array(image.data.buffer);
  const ratio = devicePixelRatio, side = Math.round(size * ratio), packedColours = new Map();
  const corner = (place, extent) => clamp(Math.round(place * ratio - side / 2), 0, extent - side);
  for (const index of indices) {
    const colour = colourOf(index);
    if (!packedColours.has(colour)) {
      pen.fillStyle = colour; // It reads back as #rrggbb.
      const bytes = Uint8Array.from(`${pen.fillStyle}ff`.match(/\w\w/g), (digits) => parseInt(digits, 16));
      packedColours.set(colour, new Uint32Array(bytes.buffer)[0]);
    }
    const start = corner(toScreenY(listing.y[index]), height) * width + corner(toScreenX(listing.x[index]), width);
    const packed = packedColours.get(colour);
    for (let y = 0; y < side; y++) for (let x = 0; x < side; x++) pixels[start + y * width + x] = packed;
  }
  pen.putImageData(image, 0, 0);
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
    const text = isUnnamed(label.group) ? number : short;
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
