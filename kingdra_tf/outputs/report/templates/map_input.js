// Pointing, tapping, dragging, pinching and keys on the map.

const MOUSE_REACH = 12, FINGER_REACH = 24, MIN_DRAG = 6; // Pixels.
const ZOOM_STEP = 1.6, FOUND_ZOOM = 6, WHEEL_PIXELS_PER_DOUBLING = 300;
const TIP_LENGTH = 200, TIP_COLUMNS = 6, TIP_GAP = 14;
const pressed = new Map(); // pointer -> where it was last
let dragged = 0;

/** Zooms about a point on the canvas, which stays where it is. */
function zoomBy(factor, x = camera.width / 2, y = camera.height / 2) {
  const zoom = clamp(camera.zoom * factor, 1, MAX_ZOOM), shift = 1 - camera.zoom / zoom;
  moveCamera(zoom, camera.x + (shift * (x - camera.width / 2)) / scaleX(), camera.y + (shift * (y - camera.height / 2)) / scaleY());
}

const zoomTo = (index) => moveCamera(Math.max(camera.zoom, FOUND_ZOOM), listing.x[index], listing.y[index]);

function keepOnMap(index) {
  if (hasContent(index) && !isOnScreen(...dotOf(index))) moveCamera(camera.zoom, listing.x[index], listing.y[index]);
}

/** The sample with the least `cost(dx, dy)` from a point, if any costs less than `limit`. */
function bestDot(indices, [x, y], limit, cost = Math.hypot) {
  let best = null;
  for (const index of indices) {
    const own = cost(toScreenX(listing.x[index]) - x, toScreenY(listing.y[index]) - y);
    if (own < limit && hasContent(index)) [best, limit] = [index, own];
  }
  return best;
}

/** A coloured dot in reach wins over a grey one. */
function dotUnder(event) {
  const point = [event.offsetX, event.offsetY], reach = event.pointerType === "mouse" ? MOUSE_REACH : FINGER_REACH;
  return bestDot(view.listed, point, reach) ?? bestDot(mapped, point, reach);
}

function tipContent(index) {
  if (listing.layout === "images") return picture(index);
  if (textColumn) return element("p", { dir: "auto" }, textOf(index, TIP_LENGTH));
  return otherColumns.slice(0, TIP_COLUMNS).map((column) => element("p", {}, `${column.name}: `, markedCell(column, index, CELL_LENGTH)));
}

function showTip(index, event) {
  const tip = byId("tip");
  pointAt(index);
  tip.hidden = index === null;
  canvas.style.cursor = index === null ? "" : "pointer";
  if (index === null) return;
  refill(tip, element("b", {}, groupName(clusterOf(index))), tipContent(index), element("small", {}, titleOf(index)));
  const beside = (place, size, room) => `${place + TIP_GAP + size < room ? place + TIP_GAP : place - TIP_GAP - size}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

canvas.onpointerdown = (event) => {
  dragged = pressed.size ? Infinity : 0;
  pressed.set(event.pointerId, [event.offsetX, event.offsetY]);
  canvas.setPointerCapture(event.pointerId);
};

canvas.onpointermove = (event) => {
  if (!pressed.has(event.pointerId)) return showTip(dotUnder(event), event);
  const [lastX, lastY] = pressed.get(event.pointerId), x = event.offsetX, y = event.offsetY;
  const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
  pressed.set(event.pointerId, [x, y]);
  dragged += Math.hypot(x - lastX, y - lastY);
  if (dragged < MIN_DRAG) return;
  showTip(null);
  if (other) zoomBy(Math.hypot(x - other[0], y - other[1]) / (Math.hypot(lastX - other[0], lastY - other[1]) || 1), ...other);
  else moveCamera(camera.zoom, camera.x - (x - lastX) / scaleX(), camera.y - (y - lastY) / scaleY());
};

canvas.onpointerup = canvas.onpointercancel = (event) => pressed.delete(event.pointerId);
canvas.onpointerleave = () => showTip(null);

canvas.onclick = (event) => {
  const index = dragged < MIN_DRAG ? dotUnder(event) : null;
  if (index === null) return;
  showTip(null);
  if (!contains(view.group, index)) chooseGroup(clusterOf(index));
  openSample(index);
  bringIntoView("atlas");
};

canvas.addEventListener("wheel", (event) => {
  const wouldScroll = !event.ctrlKey && (isNarrow() || (camera.zoom === 1 && event.deltaY > 0));
  if (wouldScroll) return;
  event.preventDefault();
  showTip(null);
  zoomBy(2 ** (-event.deltaY / WHEEL_PIXELS_PER_DOUBLING), event.offsetX, event.offsetY);
}, { passive: false });

canvas.onkeydown = (event) => {
  const goToward = (x, y) => () => {
    const isFirst = view.open === null || !hasContent(view.open);
    const ahead = (dx, dy) => (dx * x + dy * y > Math.abs(dx * y - dy * x) ? Math.hypot(dx, dy) : Infinity);
    const index = isFirst
      ? bestDot(view.listed, [camera.width / 2, camera.height / 2], Infinity)
      : bestDot(view.listed, dotOf(view.open), Infinity, ahead);
    if (index !== null) openSample(index);
  };
  runKey(event, {
    ArrowLeft: goToward(-1, 0), ArrowRight: goToward(1, 0), ArrowUp: goToward(0, -1), ArrowDown: goToward(0, 1),
    "+": () => zoomBy(ZOOM_STEP), "=": () => zoomBy(ZOOM_STEP), "-": () => zoomBy(1 / ZOOM_STEP),
  });
};
