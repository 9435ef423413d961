import { View, byId } from "./review_view.js";
import { chinese, english } from "./review_words.js";

const WINNER_KEYS = { a: "a", b: "b", t: "tie", x: "neither", 1: "a", 2: "b", 3: "tie", 4: "neither" };

async function ask(path, request = {}) {
  const headers = { "Content-Type": "application/json" };
  // Half a surrogate pair, which a cut emoji leaves in a note, is not JSON to the server.
  const body = JSON.stringify(request, (_, value) => value?.toWellFormed?.() ?? value);
  const reply = await fetch(path, { method: "POST", headers, body, keepalive: true });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

const overview = await ask("overview");
const words = overview.chinese || navigator.language.startsWith("zh") ? chinese : english;
const view = new View(overview, words);
const note = byId("note");

let row = null;
let current = 0; // The aspect that the next digit grades.
let typed = ""; // Digits that may be the start of a longer level: the 1 of 10.
let unsaved = false;
let ended = false;

// Actions run one after another, so a key that is pressed while a row loads acts on that row.
let queue = Promise.resolve();
let waiting = 0;
function enqueue(action) {
  document.body.ariaBusy = String(++waiting > 0);
  queue = queue
    .then(() => ended || action())
    .catch((error) => Object.assign(byId("alert"), { hidden: false, textContent: `${words.failed} ${error.message}` }))
    .then(() => (document.body.ariaBusy = String(--waiting > 0)));
}

function drawGrades() {
  view.grades(row, current, (aspect, mark) => enqueue(() => setMark(aspect, mark, true)));
}

async function save() {
  if (!unsaved) return;
  view.status("");
  const { done } = await ask("decide", { index: row.index, ...row.human, note: row.note });
  unsaved = false;
  byId("alert").hidden = true;
  overview.done[row.index] = done;
  view.progress();
  view.status(done && !row.machine ? words.savedBlind : words.saved);
}

// A change that could not be saved keeps its row on the page.
async function show(index) {
  await save();
  row = await ask("row", { index });
  overview.done[index] = row.done;
  current = Math.max(0, row.human.scores.indexOf(null));
  typed = "";
  view.row(row);
  view.progress();
  view.status("");
  drawGrades();
}

function moveTo(aspect) {
  current = Math.max(0, Math.min(aspect, row.human.scores.length - 1));
  typed = "";
  drawGrades();
}

function setMark(aspect, mark, advance) {
  if (overview.pairs) row.human.winner = mark ?? "";
  else row.human.scores[aspect] = mark;
  if (advance) moveTo(aspect + 1);
  else drawGrades();
  unsaved = true;
  return save();
}

function typeDigit(digit) {
  const { low, high } = overview.aspects[current];
  const levels = Array.from({ length: high - low + 1 }, (_, step) => String(low + step));
  const matches = levels.filter((level) => level.startsWith(typed + digit));
  if (matches.length === 0) {
    if (typed === "") return;
    moveTo(levels.includes(typed) ? current + 1 : current);
    return typeDigit(digit);
  }
  typed += digit;
  if (matches.includes(typed)) return setMark(current, Number(typed), matches.length === 1);
}

// The last aspect stays current once it is graded, so going back a step is only for an empty one.
function clear() {
  moveTo(row.human.scores[current] === null ? current - 1 : current);
  return setMark(current, null, false);
}

async function nextUngraded() {
  await save();
  const later = overview.done.indexOf(false, row.index + 1);
  const index = later >= 0 ? later : overview.done.indexOf(false);
  if (index >= 0) await show(index);
  else view.status(words.allDone);
}

async function undo() {
  await save();
  const { index } = await ask("undo");
  if (index !== null) await show(index);
  view.status(index === null ? words.nothingToUndo : words.undone);
}

async function finish() {
  await save();
  await ask("finish");
  ended = true;
  view.ended();
}

const step = (by) => () => show(Math.max(0, Math.min(row.index + by, overview.done.length - 1)));
const ACTIONS = {
  enter: nextUngraded,
  arrowleft: step(-1),
  arrowright: step(1),
  arrowup: () => moveTo(current - 1),
  arrowdown: () => moveTo(current + 1),
  backspace: clear,
  r: step(0),
  u: undo,
};

function actionFor(key) {
  if (overview.pairs && Object.hasOwn(WINNER_KEYS, key)) return () => setMark(0, WINNER_KEYS[key], false);
  if (!overview.pairs && /^[-\d]$/.test(key)) return () => typeDigit(key);
  return Object.hasOwn(ACTIONS, key) ? ACTIONS[key] : null;
}

document.addEventListener("keydown", (event) => {
  if (ended || event.ctrlKey || event.metaKey || event.altKey) return;
  // With a Chinese input method on, only the place of a key is known.
  const key = (event.key === "Process" ? event.code.replace(/^(Key|Digit|Numpad)/, "") : event.key).toLowerCase();
  if (event.target === note) {
    // An input method has its own use for Enter and Escape.
    if (event.isComposing || event.keyCode === 229 || event.shiftKey || !["enter", "escape"].includes(key)) return;
    note.blur();
  }
  if (key === "enter" && event.target.tagName === "BUTTON") return;
  const action = actionFor(key);
  if (action || key === "n") event.preventDefault();
  if (key === "n") note.focus();
  // A key that is held down must not grade, or undo, row after row.
  if (action && (!event.repeat || key.startsWith("arrow"))) enqueue(action);
});

note.addEventListener("input", () =>
  enqueue(() => {
    unsaved ||= row.note !== note.value;
    row.note = note.value;
    return save();
  }),
);

for (const [id, action] of Object.entries({ previous: step(-1), next: step(1), undo, finish })) {
  byId(id).addEventListener("click", (event) => {
    if (event.detail > 0) event.target.blur(); // Or Enter would press it again.
    enqueue(action);
  });
}
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

enqueue(() => show(Math.max(0, overview.done.indexOf(false))));
