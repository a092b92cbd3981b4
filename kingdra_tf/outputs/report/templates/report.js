const canvas = document.getElementById("map"), tip = document.getElementById("tip");
const MARGIN = 16, REACH = 18, MAX_LABELS = 40;
let hovered = null;

const place = (point) => [
  MARGIN + point.x * (canvas.clientWidth - 2 * MARGIN),
  MARGIN + point.y * (canvas.clientHeight - 2 * MARGIN),
];
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const labels = titles.slice(0, MAX_LABELS).flatMap((_, cluster) => {
  const own = points.filter((point) => point.cluster === cluster);
  return own.length ? [{ cluster, x: median(own.map((p) => p.x)), y: median(own.map((p) => p.y)) }] : [];
});

function draw(focus = null) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d"), radius = points.length > 300 ? 2.8 : 5;
  pen.scale(devicePixelRatio, devicePixelRatio);
  for (const point of points) {
    const faded = focus !== null && point.cluster !== focus;
    pen.globalAlpha = faded ? 0.12 : 0.3 + 0.55 * point.confidence;
    pen.fillStyle = colours[point.cluster];
    pen.beginPath();
    pen.arc(...place(point), point === hovered ? radius + 3 : radius, 0, 2 * Math.PI);
    pen.fill();
  }
  Object.assign(pen, { globalAlpha: 1, font: "600 13px system-ui, sans-serif", textAlign: "center",
    textBaseline: "middle", lineWidth: 4, lineJoin: "round", strokeStyle: "#fff", fillStyle: "#1c2330" });
  for (const label of labels) {
    pen.strokeText(label.cluster, ...place(label));
    pen.fillText(label.cluster, ...place(label));
  }
}

// Samples go into the page as text nodes only, never as markup.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function hover(event) {
  const distance = (point) => {
    const [x, y] = place(point);
    return Math.hypot(x - event.offsetX, y - event.offsetY);
  };
  const nearest = points.reduce((a, b) => (distance(a) <= distance(b) ? a : b));
  hovered = event.type !== "pointerleave" && distance(nearest) < REACH ? nearest : null;
  tip.hidden = !hovered;
  canvas.style.cursor = hovered ? "pointer" : "";
  draw(hovered && hovered.cluster);
  if (!hovered) return;
  tip.replaceChildren(
    element("b", { textContent: titles[hovered.cluster] }),
    hovered.image ? element("img", { src: hovered.image }) : element("span", { textContent: hovered.text }),
    element("small", { textContent: `${hovered.id} · ${Math.round(100 * hovered.confidence)}% confident` }),
  );
  const left = event.offsetX > canvas.clientWidth / 2, above = event.offsetY > canvas.clientHeight / 2;
  tip.style.left = `${event.offsetX + (left ? -14 : 14)}px`;
  tip.style.top = `${event.offsetY + (above ? -14 : 14)}px`;
  tip.style.transform = `translate(${left ? -100 : 0}%, ${above ? -100 : 0}%)`;
}

canvas.onpointermove = canvas.onpointerleave = hover;
canvas.onclick = () => hovered && (location.hash = `cluster-${hovered.cluster}`);
for (const link of document.querySelectorAll("nav a")) {
  link.onpointerenter = () => draw(Number(link.dataset.cluster));
  link.onpointerleave = () => draw();
}
new ResizeObserver(() => draw()).observe(canvas);
