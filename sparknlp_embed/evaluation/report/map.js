"use strict";
const byId = (id) => document.getElementById(id);
const { words, points, neighbours, near, among, others, total } = JSON.parse(byId("data").textContent);
const numbers = new Map(words.map((word, number) => [word, number]));
const canvas = byId("map");
const pen = canvas.getContext("2d");
const MARGIN = 30, MOST_ZOOM = 40, REACH = 14, LISTED = 10, STEP = 60, TAP = 6;
const view = { x: 0.5, y: 0.5, zoom: 1 }; // the centre, in the points' units
let chosen = -1, hovered = -1, labels = [];
const pointers = new Map(); // those that are down, each with where it was last
let travelled = 0; // by them, in pixels

const scales = () => [canvas.clientWidth, canvas.clientHeight].map((side) => (side - 2 * MARGIN) * view.zoom);

function places() {
  const [across, down] = scales();
  return points.map(([x, y]) => [
    canvas.clientWidth / 2 + (x - view.x) * across,
    canvas.clientHeight / 2 + (y - view.y) * down,
  ]);
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const [accent, mark, ink, card] = ["accent", "mark", "ink", "card"].map((name) => style.getPropertyValue(`--${name}`));
  const nearest = chosen < 0 ? [] : near[chosen].map((word) => numbers.get(word));
  // The word under the pointer is only coloured. If it moved a label, a click would miss that.
  const marked = new Set([chosen, ...nearest].filter((number) => number >= 0));
  const isLit = (number) => marked.has(number) || number === hovered;
  const spots = places();
  spots.forEach(([x, y], number) => {
    pen.globalAlpha = isLit(number) ? 1 : 0.4;
    pen.fillStyle = isLit(number) ? mark : accent;
    pen.beginPath();
    pen.arc(x, y, number === chosen ? 5 : isLit(number) ? 3.5 : 2.2, 0, 2 * Math.PI);
    pen.fill();
  });
  Object.assign(pen, { globalAlpha: 1, strokeStyle: card, lineWidth: 3, lineJoin: "round" });
  // Marked words, and then the commonest, take the first free side of their dot.
  labels = [];
  for (const number of new Set([...marked, ...words.keys()])) {
    const [x, y] = spots[number];
    if (x < 0 || x > width || y < 0 || y > height) continue;
    pen.font = `${marked.has(number) ? "bold 14" : "12"}px system-ui, sans-serif`;
    const length = pen.measureText(words[number]).width;
    const sides = [[x + 6, y], [x - 6 - length, y]];
    if (marked.has(number)) sides.push([x - length / 2, y - 15], [x - length / 2, y + 15]);
    const isFree = ([left, middle]) => left >= 0 && left + length <= width && labels.every(
      (other) => left > other.right + 6 || left + length < other.left - 6 || Math.abs(middle - other.middle) > 14);
    const side = sides.find(isFree);
    if (!side) continue;
    labels.push({ number, left: side[0], right: side[0] + length, middle: side[1] });
    pen.fillStyle = isLit(number) ? mark : ink;
    pen.strokeText(words[number], side[0], side[1] + 4);
    pen.fillText(words[number], side[0], side[1] + 4);
  }
}

function wordAt({ offsetX, offsetY }) {
  const distances = places().map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  const least = Math.min(...distances);
  const label = labels.find((own) => offsetX >= own.left && offsetX <= own.right && Math.abs(offsetY - own.middle) < 7);
  if (label) return label.number;
  return least < REACH ? distances.indexOf(least) : -1;
}

function fill(id, entries) {
  byId(id).replaceChildren(...entries.map(([word, score]) => {
    const [item, button, name, figure] = ["li", "button", "span", "small"].map((tag) => document.createElement(tag));
    name.textContent = word;
    figure.textContent = score === undefined ? "" : score.toFixed(2);
    button.disabled = !numbers.has(word);
    button.addEventListener("click", () => choose(numbers.get(word), true));
    button.append(name, figure);
    item.append(button);
    return item;
  }));
}

function list(caption, entries) {
  byId("caption").textContent = caption;
  fill("results", entries);
  byId("near-caption").hidden = chosen < 0;
  fill("near", chosen < 0 ? [] : near[chosen].map((word) => [word]));
}

function choose(number, travel) {
  chosen = number;
  if (number < 0) list("The commonest words:", words.slice(0, LISTED).map((word) => [word]));
  else list(`Nearest to “${words[number]}”, of ${among.toLocaleString("en")} words:`, neighbours[number]);
  if (travel) Object.assign(view, { x: points[number][0], y: points[number][1], zoom: Math.max(view.zoom, 3) });
  draw();
}

function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const before = scales();
  view.zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
  const after = scales();
  view.x += (x - canvas.clientWidth / 2) * (1 / before[0] - 1 / after[0]);
  view.y += (y - canvas.clientHeight / 2) * (1 / before[1] - 1 / after[1]);
  if (view.zoom === 1) Object.assign(view, { x: 0.5, y: 0.5 });
  draw();
}

function hover(number) {
  if (number === hovered) return;
  hovered = number;
  byId("hover").hidden = number < 0;
  if (number >= 0) {
    byId("hover").textContent = `${words[number]}: ${neighbours[number].slice(0, 5).map(([word]) => word).join(", ")}`;
  }
  draw();
}

function move(right, down) {
  const [across, tall] = scales(), within = (value) => Math.min(Math.max(value, 0), 1);
  Object.assign(view, { x: within(view.x + right / across), y: within(view.y + down / tall) });
  draw();
}

// Whether one letter that is added, dropped or replaced, or two that are swapped, makes one of the other.
function isNear(first, second) {
  if (Math.abs(first.length - second.length) > 1) return false;
  let start = 0;
  while (start < first.length && first[start] === second[start]) start++;
  const [a, b] = [first.slice(start), second.slice(start)];
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || a === b[1] + b[0] + b.slice(2);
}

function listMatches(typed) {
  const lower = typed.toLowerCase(), place = (word) => word.toLowerCase().indexOf(lower);
  const found = words.filter((word) => place(word) >= 0).sort((a, b) => place(a) - place(b));
  const known = others.find((word) => word === typed) ?? others.find((word) => word.toLowerCase() === lower);
  let caption = "On the map:", shown = found;
  if (known !== undefined) {
    const quoted = /^[\p{L}\p{N}_]+$/u.test(known) ? known : `-- '${known.replaceAll("'", "'\\''")}'`;
    caption = `“${known}” has a vector, but is too rare for the map. For its neighbours, run: sparknlp-embed similar STORE ${quoted}`;
  } else if (!found.length) {
    shown = [...words, ...others].filter((word) => isNear(word.toLowerCase(), lower));
    const where = total > among ? `among the ${among.toLocaleString("en")} commonest words` : "in the vocabulary";
    caption = `“${typed}” is not ${where}.${shown.length ? " Near spellings:" : ""}`;
  }
  list(caption, shown.slice(0, LISTED).map((word) => [word]));
}

// Typing never moves the view, since the start of one word is often another. Enter does.
byId("search").addEventListener("input", ({ target }) => {
  const typed = target.value.trim(), lower = typed.toLowerCase();
  const exact = numbers.get(typed) ?? words.findIndex((word) => word.toLowerCase() === lower);
  choose(exact, false);
  if (typed && exact < 0) listMatches(typed);
});
byId("search").addEventListener("keydown", ({ key }) => {
  if (key !== "Enter") return;
  if (chosen >= 0) choose(chosen, true);
  else byId("results").querySelector("button:enabled")?.click();
});
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [-STEP, 0], ArrowRight: [STEP, 0], ArrowUp: [0, -STEP], ArrowDown: [0, STEP] }[event.key];
  const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor)) return;
  event.preventDefault();
  if (step) move(...step);
  else zoom(factor);
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.25 : 0.8, event.offsetX, event.offsetY);
}, { passive: false });
canvas.addEventListener("pointerdown", (event) => {
  travelled = pointers.size ? Infinity : 0; // a second finger makes it no tap
  pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return hover(wordAt(event));
  const [fromX, fromY] = pointers.get(event.pointerId), { offsetX: x, offsetY: y } = event;
  pointers.set(event.pointerId, [x, y]);
  travelled += Math.hypot(x - fromX, y - fromY);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (!other) return move(fromX - x, fromY - y);
  const span = (fingerX, fingerY) => Math.max(Math.hypot(fingerX - other[0], fingerY - other[1]), 1);
  zoom(span(x, y) / span(fromX, fromY), ...other);
});
canvas.addEventListener("pointerup", (event) => {
  if (!pointers.delete(event.pointerId) || travelled > TAP) return;
  choose(wordAt(event), false);
  hover(chosen); // on a phone, the list may be off the screen
});
canvas.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
canvas.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || hover(-1));
byId("zoom-in").addEventListener("click", () => zoom(1.6));
byId("zoom-out").addEventListener("click", () => zoom(1 / 1.6));
byId("reset").addEventListener("click", () => zoom(0));
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
choose(-1, false);
