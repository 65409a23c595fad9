// The page: buttons, keys and labels. Names are only ever set as text.

import { fetchPicture, isOpen, Queue } from "./queue.js";
import { Viewer } from "./viewer.js";

const $ = (id) => document.getElementById(id);
const MARGIN_STEP = 0.25, ZOOM_STEP = 1.5, PAN_STEP = 120, MESSAGE_MS = 3500;
const HINTS = {
  adjust: "Scroll or drag to move the margin. Click a stray region to remove it.",
  paint: "Drag to add to the lesion. [ and ] change the brush.",
  erase: "Drag to take away from the lesion. [ and ] change the brush.",
};

const viewer = new Viewer($("canvas"), { changed: update, zoomed: sharpen, say });
const rows = new Map();
let queue, messageTimer;
let shown = {}; // { item, picture, detail, outline }. It has only its item while it loads.

const CHANGED = "Changed, not saved";

function stateOf(item) {
  if (queue.drafts.has(item)) return CHANGED;
  if (isOpen(item)) return item.skipped ? "Skipped" : item.unsure ? "Unsure" : "To review";
  return item.empty ? "No lesion" : item.status === "accepted" ? "Accepted" : "Corrected";
}

const tagged = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

/** Messages put commands between backticks. */
function write(id, text) {
  $(id).replaceChildren(...text.split(/`(lesionseg [^`]*)`/).map((part, at) => (at % 2 ? tagged("code", part) : part)));
}

/** Its folders are cut short before the file's own name is. */
function writeName(element, name) {
  const cut = Math.max(0, name.lastIndexOf("/"));
  element.title = name;
  element.replaceChildren(tagged("span", name.slice(0, cut)), tagged("span", name.slice(cut)));
}

/** An error stays until the next decision, or a click on it. */
function say(text, isError = false) {
  Object.assign($("message"), { hidden: !text, className: isError ? "error" : "" });
  write("message", text);
  clearTimeout(messageTimer);
  if (text && !isError) messageTimer = setTimeout(() => say(""), MESSAGE_MS);
}

function showCard(title, text) {
  viewer.show(null, null);
  $("card").hidden = false;
  $("cardTitle").textContent = title;
  write("cardText", text);
}

async function open(item) {
  queue.putAside(shown);
  rows.get(shown.item)?.removeAttribute("aria-current");
  mark(shown.item);
  const opening = (shown = { item });
  viewer.outline = null; // gestures must not reach the last photograph
  update();
  if (!item) return viewer.show(null, null);
  rows.get(item).setAttribute("aria-current", "true");
  rows.get(item).scrollIntoView({ block: "nearest" });
  try {
    const loaded = await queue.load(item);
    if (shown !== opening) return queue.putAside(loaded);
    shown = loaded;
    $("card").hidden = true;
    viewer.show(loaded.picture, loaded.outline);
    count(item);
  } catch (error) {
    if (shown !== opening) return;
    shown.failed = true;
    showCard("This photograph cannot be shown", error.message);
  }
}

async function sharpen() {
  const zoomed = shown;
  if (!zoomed.outline || zoomed.isSharp || zoomed.picture.width >= zoomed.detail.size[1]) return;
  zoomed.isSharp = true;
  const picture = await fetchPicture(zoomed.item, true).catch(() => zoomed.picture);
  if (shown !== zoomed) return;
  viewer.picture = picture;
  viewer.redraw();
}

async function decide(action) {
  const { item } = shown;
  const saved = queue.decide(shown, action);
  say("");
  shown = { item }; // its changes are no longer a draft
  open(queue.after(item)[0]);
  try {
    await saved;
    $("saving").dataset.last = "Last decision saved";
  } catch (error) {
    $("saving").dataset.last = "";
    say(`Not saved. ${error.message}`, true);
    open(item);
  }
  count(item);
}

async function undo() {
  if (shown.outline?.canUndo) return change("undo");
  try {
    const item = await queue.undo();
    $("saving").dataset.last = "Decision undone";
    count(item);
    await open(item);
  } catch (error) {
    say(error.message, true);
  }
}

function change(method) {
  shown.outline[method]();
  viewer.changed();
}

function step(by) {
  const at = shown.item ? queue.items.indexOf(shown.item) + by : by > 0 ? 0 : queue.items.length - 1;
  if (queue.items[at]) open(queue.items[at]);
}

function revisit() {
  const skipped = queue.items.filter(isOpen);
  for (const item of skipped) item.skipped = false;
  open(skipped[0]);
}

function set(changes) {
  Object.assign(viewer, changes);
  viewer.redraw();
}

function mark(item) {
  if (item) rows.get(item).dataset.state = stateOf(item);
}

/** The count of what is left, after a change to `item`. */
function count(item) {
  mark(item);
  const left = queue.items.filter(isOpen), skipped = left.filter((other) => other.skipped).length;
  const total = queue.items.length, done = total - left.length;
  $("left").textContent = `${left.length.toLocaleString("en")} left`;
  $("tally").textContent = `${done} of ${total} reviewed${skipped ? `, ${skipped} skipped` : ""}`;
  Object.assign($("progress"), { max: total, value: done });
  $("revisit").hidden = Boolean(shown.item) || !skipped;
  if (!shown.item && !queue.saving.size) {
    showCard(
      skipped ? `Only the ${skipped} that you skipped ${skipped > 1 ? "are" : "is"} left` : "All reviewed",
      queue.drafts.size
        ? "Some changes are not saved, because you have not accepted them. The list marks them with ✎."
        : "Every decision is saved. You can close this tab, and press Ctrl-C in the terminal for the next step.",
    );
  }
  update();
}

function update() {
  if (!queue) return;
  const { item, detail, outline } = shown;
  writeName($("name"), item?.name ?? "");
  $("status").textContent = $("status").dataset.state = item ? (outline?.isChanged ? CHANGED : stateOf(item)) : "";
  $("facts").textContent = outline ? describe(detail, outline.draw().share) : "";
  $("saving").textContent = queue.saving.size ? "Saving…" : ($("saving").dataset.last ?? "");
  $("hint").textContent = outline ? HINTS[viewer.tool] : "";
  const margin = ($("margin").value = outline?.margin ?? 0);
  $("marginValue").textContent = `${margin > 0 ? "+" : ""}${margin.toFixed(2)}`;
  $("brush").value = viewer.brush;
  $("marginControl").hidden = viewer.tool !== "adjust";
  $("brushControl").hidden = viewer.tool === "adjust";
  for (const tool in HINTS) $(tool).setAttribute("aria-pressed", viewer.tool === tool);
  $("hide").setAttribute("aria-pressed", viewer.hidden);
  for (const name in ACTIONS) if ($(name)) $(name).disabled = !isAvailable(name);
  $("margin").disabled = !outline;
}

function describe({ size: [height, width], mm_per_pixel: scale }, share) {
  const area = scale
    ? `about ${(share * height * width * scale ** 2).toFixed(1)} mm²`
    : `${(100 * share).toFixed(1)}% of the photograph`;
  return `${width} × ${height}  ·  ${share ? `lesion ${area}` : "no lesion is outlined"}`;
}

// Each is the id of its button, if it has one, with its keys.
const ACTIONS = {
  accept: [() => decide("accept"), "enter"],
  empty: [() => decide("no lesion"), "n"],
  skip: [() => decide("skip"), "s"],
  previous: [() => step(-1), "arrowleft"],
  next: [() => step(1), "arrowright"],
  revisit: [revisit, "enter"],
  undo: [undo, "z"],
  redo: [() => change("redo"), "shift+z", "y"],
  reset: [() => change("reset"), "r"],
  wider: [() => viewer.setMargin(shown.outline.margin + MARGIN_STEP), "arrowup"],
  tighter: [() => viewer.setMargin(shown.outline.margin - MARGIN_STEP), "arrowdown"],
  keepLargest: [() => viewer.keepLargest(), "x"],
  adjust: [() => set({ tool: "adjust" }), "v"],
  paint: [() => set({ tool: "paint" }), "b"],
  erase: [() => set({ tool: "erase" }), "e"],
  smaller: [() => set({ brush: Math.max(2, viewer.brush / 1.25) }), "["],
  larger: [() => set({ brush: Math.min(100, viewer.brush * 1.25) }), "]"],
  zoomIn: [() => viewer.zoomBy(ZOOM_STEP), "+", "="],
  zoomOut: [() => viewer.zoomBy(1 / ZOOM_STEP), "-"],
  fit: [() => viewer.zoomBy(0), "0"],
  hide: [() => set({ hidden: !viewer.hidden }), "h"],
  panLeft: [() => viewer.pan(-PAN_STEP, 0), "shift+arrowleft"],
  panRight: [() => viewer.pan(PAN_STEP, 0), "shift+arrowright"],
  panUp: [() => viewer.pan(0, -PAN_STEP), "shift+arrowup"],
  panDown: [() => viewer.pan(0, PAN_STEP), "shift+arrowdown"],
  grab: [() => set({ panning: true }), " "],
  help: [() => $("keys").showModal(), "?"],
  close: [() => $("keys").close()],
};
// A double click or a held key must not decide on the next photograph, unseen.
const DECISIONS = ["accept", "empty", "skip"];
const NEVER_REPEATED = [...DECISIONS, "revisit", "undo", "hide"];

function isAvailable(name) {
  const { outline } = shown;
  if (name in HINTS || ["previous", "next", "help", "close"].includes(name)) return true;
  if (name === "revisit") return !shown.item && !$("revisit").hidden;
  if (name === "undo") return Boolean(outline?.canUndo || queue.canUndo);
  if (name === "skip") return Boolean(outline || shown.failed);
  return Boolean({ redo: outline?.canRedo, reset: outline?.canReset }[name] ?? outline);
}

function onKey(event) {
  const shifts = event.shiftKey && /^(arrow|z$)/i.test(event.key);
  const key = (shifts ? "shift+" : "") + event.key.toLowerCase();
  const named = Object.keys(ACTIONS).filter((action) => ACTIONS[action].includes(key));
  const name = named.find(isAvailable) ?? named[0];
  // The browser's own shortcuts stay its own. AltGr, which types [ on many keyboards, is not one.
  const isBrowsers = (event.ctrlKey || event.metaKey || event.altKey) &&
    !["undo", "redo", "smaller", "larger"].includes(name);
  const pressesButton = event.target.matches("button") && ["enter", " "].includes(key);
  if (!name || isBrowsers || pressesButton || $("keys").open) return;
  event.preventDefault();
  if (isAvailable(name) && !(event.repeat && NEVER_REPEATED.includes(name))) ACTIONS[name][0]();
}

function listen() {
  for (const [name, [run]] of Object.entries(ACTIONS)) {
    $(name)?.addEventListener("click", (event) => {
      if (isAvailable(name) && !(event.detail > 1 && DECISIONS.includes(name))) run();
    });
    $(name)?.addEventListener("mousedown", (event) => event.preventDefault()); // Enter still accepts
  }
  $("margin").addEventListener("input", () => shown.outline && viewer.setMargin($("margin").valueAsNumber));
  $("brush").addEventListener("input", () => set({ brush: $("brush").valueAsNumber }));
  $("message").addEventListener("click", () => say(""));
  addEventListener("keydown", onKey);
  addEventListener("keyup", (event) => event.key === " " && set({ panning: false }));
  addEventListener("blur", () => set({ panning: false }));
  addEventListener("beforeunload", (event) => {
    if (queue.hasUnsaved || shown.outline?.isChanged) event.preventDefault();
  });
}

function listItems() {
  for (const item of queue.items) {
    const row = document.createElement("li");
    writeName(row.appendChild(document.createElement("p")), item.name);
    Object.assign(row.dataset, { state: stateOf(item), confidence: item.confidence.toFixed(2) });
    row.addEventListener("click", () => open(item));
    rows.set(item, row);
    $("list").append(row);
  }
}

try {
  queue = await Queue.open();
  $("folder").textContent = queue.folder;
  document.title = `Review ${queue.folder}`;
  listItems();
  listen();
  open(queue.after(null)[0]);
  count();
  if (queue.edited.length) {
    say(`${queue.edited[0]} has been edited, so it is left as it is and will not follow your decisions.`, true);
  }
} catch (error) {
  $("revisit").hidden = true;
  showCard("The folder cannot be opened", error.message);
}
