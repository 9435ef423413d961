// Draws the review page. Rows' text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const badge = (text, kind = "") => make("span", { className: `badge ${kind}` }, text);
const rounded = (score) => String(Math.round(score * 100) / 100);

function textCard(name, stretches, title) {
  const nodes = stretches.map(({ text, kind, label }) =>
    kind ? make("mark", { className: kind, title: label }, text) : text,
  );
  const text = make("div", { className: "text", id: name, dir: "auto" }, ...nodes);
  // Without a language, a browser may give Chinese characters their Japanese shapes.
  if (/\p{Script=Han}/u.test(text.textContent) && !/\p{Script=Hiragana}/u.test(text.textContent)) text.lang = "zh";
  return make("section", { className: "card" }, make("h3", {}, title), text);
}

function choice(label, title, pressed, onclick) {
  return make("button", { title, onclick, ariaPressed: String(pressed), tabIndex: -1 }, label);
}

export class View {
  constructor(overview, words) {
    Object.assign(this, { overview, words });
    document.documentElement.lang = words.language;
    document.title = byId("title").textContent = overview.title;
    for (const node of document.querySelectorAll("[data-word]")) node.textContent = words[node.dataset.word];
    byId("note").placeholder = overview.pairs ? "" : words.noteHint;
    byId("keys").textContent = overview.pairs ? words.pairKeys : words.scoreKeys;
  }

  progress() {
    const rows = this.overview.done.length;
    const done = this.overview.done.filter(Boolean).length;
    Object.assign(byId("progress"), { max: rows, value: done });
    byId("count").textContent = this.words.count(done, rows);
    byId("finish").classList.toggle("due", done === rows);
  }

  row({ index, id, part, texts, machine, note }) {
    const words = this.words;
    const verdict = machine?.passed ? "pass" : "fail";
    const about = [
      make("b", {}, words.row(index + 1, this.overview.done.length)),
      id && make("span", { className: "quiet" }, id),
      badge(words[part]),
      machine?.total !== undefined && badge(`${words.machine} ${rounded(machine.total)} · ${words[verdict]}`, verdict),
      ...(machine?.flags ?? []).map((flag) => badge(flag, "flag")),
      make("span", { className: "quiet" }, machine ? machine.error : words.blind),
    ];
    byId("about").replaceChildren(...about.filter(Boolean));

    const cards = ["context", "question", "reference"]
      .filter((name) => texts[name])
      .map((name) => textCard(name, texts[name], words[name]));
    const response = textCard("response", texts.response, texts.rival ? "A" : words.response);
    cards.push(texts.rival ? make("div", { className: "pair" }, response, textCard("rival", texts.rival, "B")) : response);
    byId("texts").replaceChildren(...cards);
    byId("note").value = note;
    scrollTo(0, 0);
  }

  // `choose(aspect, mark)` is called for a click on a level or a winner.
  grades(row, current, choose) {
    const { pairs, aspects, description } = this.overview;
    const blocks = pairs
      ? [this.winner(row, choose)]
      : aspects.map((aspect, index) => this.aspect(aspect, index, row, index === current, choose));
    byId("grades").replaceChildren(make("h3", {}, description), ...blocks);
    const aside = document.querySelector("aside");
    if (aside.scrollHeight > aside.clientHeight) blocks[current].scrollIntoView({ block: "nearest" });
  }

  machine(grade, reason) {
    return make("p", { className: "machine" }, make("b", {}, `${this.words.machine} ${grade} `), reason);
  }

  aspect(aspect, index, { human, machine }, isCurrent, choose) {
    const levels = Array.from({ length: aspect.high - aspect.low + 1 }, (_, step) => aspect.low + step);
    const buttons = levels.map((level) =>
      choice(level, aspect.levels[level] ?? "", human.scores[index] === level, () => choose(index, level)),
    );
    const sentences = levels
      .filter((level) => aspect.levels[level])
      .reverse()
      .flatMap((level) => [make("dt", {}, level), make("dd", {}, aspect.levels[level])]);
    const score = machine?.scores[index];
    return make(
      "div",
      { className: isCurrent ? "aspect current" : "aspect" },
      make(
        "div",
        { className: "heading" },
        make("b", {}, aspect.name, " ", aspect.veto && badge(this.words.veto, "fail")),
        make("div", { className: "levels" }, ...buttons),
      ),
      make("p", { className: "quiet" }, aspect.description),
      isCurrent && make("dl", { className: "sentences" }, ...sentences),
      machine && this.machine(score === null ? "–" : rounded(score), machine.reasons[index]),
    );
  }

  winner({ human, machine }, choose) {
    const words = this.words;
    const buttons = ["a", "b", "tie", "neither"].map((name) =>
      choice(words[name], "", human.winner === name, () => choose(0, name)),
    );
    const criteria = this.overview.aspects.map(({ name, description }) =>
      make("p", { className: "quiet" }, make("b", {}, name), " ", description),
    );
    return make(
      "div",
      { className: "aspect current" },
      make("div", { className: "heading" }, make("b", {}, words.winner), make("div", { className: "levels" }, ...buttons)),
      ...criteria,
      machine && this.machine(words[machine.winner || "noWinner"], machine.reasons[0]),
    );
  }

  status(text) {
    byId("status").textContent = text;
  }

  ended() {
    document.body.replaceChildren(make("main", { className: "ended" }, this.words.ended));
  }
}
