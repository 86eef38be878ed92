// Draws the board from the content that Python worked out. It computes no figure and words no
// sentence. Users' text is in that content, so it only ever goes into `textContent`.

const PATIENCE = 4000; // milliseconds

function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Gives `parent` a child for each item. Children are reused, so that focus and scrolling survive.
function fill(parent, items, create, update) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, n) => update(parent.children[n] ?? parent.appendChild(create()), item, n));
}

const percent = (share) => `${100 * share}%`;
const change = () => make("div", "change", make("span", "was"), make("b"), make("small"));

function writeChange(element, before, after, unit = "") {
  [`${before} → `, after, ` ${unit}`].forEach((text, n) => write(element.children[n], text));
}

function drawCards(parent, cards) {
  const create = () => make("div", "card", make("div"), change(), make("div", "note"));
  fill(parent, cards, create, ({ children: [label, figures, note] }, card) => {
    write(label, card.label);
    writeChange(figures, card.before, card.after, card.unit);
    write(note, card.note);
  });
}

function makeShape(tag, className) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  shape.setAttribute("class", className);
  return shape;
}

function circle(x, y, r) {
  return `M${x + 0.5 - r} ${y + 0.5}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
}

// One path for each fate, which paints much sooner than an element for each dot.
function drawDots(picture, rows, dots) {
  let next = 0;
  fill(picture, dots, () => makeShape("path", ""), (path, [fate, count]) => {
    const radius = fate === "lost" ? 0.3 : 0.4;
    const places = Array.from({ length: count }, () => next++);
    const circles = places.map((n) => circle(Math.floor(n / rows), n % rows, radius));
    path.setAttribute("class", fate);
    path.setAttribute("d", circles.join(""));
  });
  picture.setAttribute("viewBox", `0 0 ${next / rows} ${rows}`);
}

function drawPeople(panel, key, people) {
  panel.hidden = !people;
  if (!people) return;
  write(panel.querySelector("strong"), key.title);
  const entry = () => make("span", "", make("i"), make("span"));
  fill(panel.querySelector(".fates"), key.fates, entry, (item, [fate, text]) => {
    item.firstChild.className = fate;
    write(item.lastChild, text);
  });
  const create = () => {
    const bar = make("div", "bar", make("div", "rate"), make("div", "range"), make("div", "line"));
    const picture = make("div", "", makeShape("svg", "dots"), bar);
    return make("div", "group", make("div", "name"), picture, change());
  };
  fill(panel.querySelector(".groups"), people.groups, create, (row, group) => {
    const [name, { children: [dots, { children: [rate, range, line] }] }, figures] = row.children;
    const [share, lower, upper] = group.bar;
    row.title = group.exact;
    write(name, group.name);
    writeChange(figures, group.before, group.after);
    drawDots(dots, key.rows, group.dots);
    rate.style.width = percent(share);
    range.style.left = percent(lower);
    range.style.width = percent(upper - lower);
    line.style.left = percent(people.line);
  });
  write(panel.querySelector(".moves"), people.moves);
  write(panel.querySelector(".errors"), people.errors);
  write(panel.querySelector(".note"), key.note);
}

// Each kind of example, given the parent, what is the same everywhere, and this scene's versions.
const EXAMPLES = {
  rows(parent, { names, originals }, versions) {
    const cell = () => make("div", "", make("del"), make("span"));
    parent.style.setProperty("--columns", names.length);
    fill(parent, [names, ...versions], () => make("div", "row"), (row, texts, r) => {
      fill(row, texts, cell, (element, text, c) => {
        const was = r ? originals[r - 1][c] : text;
        element.className = was === text ? "" : "changed";
        element.title = text;
        write(element.firstChild, was === text ? "" : was);
        write(element.lastChild, text);
      });
    });
  },
  images(parent, { originals }, versions) {
    parent.style.setProperty("--columns", originals.length);
    fill(parent, [...originals, ...versions], () => make("img"), (image, address, n) => {
      image.alt = n < originals.length ? "Original" : "Censored";
      if (image.src !== address) image.src = address;
    });
  },
  texts(parent, _, versions) {
    fill(parent, versions, () => make("p"), (paragraph, stretches) => {
      paragraph.dir = "auto";
      fill(paragraph, stretches, () => make("span"), (span, [text, kind]) => {
        span.className = kind;
        write(span, text);
      });
    });
  },
  topics(parent, { names, originals }, versions) {
    const bar = () => make("div", "bar", make("div", "rate"), make("div", "line"));
    const create = () => make("div", "group", make("div", "name"), bar(), change());
    fill(parent, versions, create, ({ children: [name, track, figures] }, now, n) => {
      write(name, names[n]);
      track.firstChild.style.width = percent(now.share);
      track.lastChild.style.left = percent(originals[n].share);
      writeChange(figures, originals[n].text, now.text);
    });
  },
};

function drawExamples(panel, examples, scene) {
  panel.hidden = !examples;
  if (!examples) return;
  const items = panel.querySelector(".items");
  const shown = examples.shown[scene];
  const className = `items ${shown ? examples.kind : ""}`;
  if (items.className !== className) items.replaceChildren();
  items.className = className;
  write(panel.querySelector("strong"), shown ? examples.title : examples.otherwise);
  if (shown) EXAMPLES[examples.kind](items, examples, shown.map((n) => examples.versions[n]));
}

function drawTrack(root, content, moveTo) {
  const last = content.positions.length - 1;
  root.querySelector("input").max = last;
  write(root.querySelector(".label"), content.label);
  let end = 0;
  fill(root.querySelector(".stretches"), content.stretches, () => make("span"), (part, stretch) => {
    // A stretch reaches halfway to the next position.
    const from = Math.max(0, end - 0.5);
    end += stretch.length;
    part.style.width = percent((Math.min(last, end - 0.5) - from) / last);
    part.className = stretch.kind;
    write(part, stretch.label);
  });
  const create = () => make("button", "", make("b"), make("span"));
  fill(root.querySelector(".presets"), content.presets, create, (button, preset) => {
    write(button.firstChild, preset.title);
    write(button.lastChild, preset.consequence);
    button.disabled = preset.position === null;
    button.onclick = () => moveTo(preset.position);
  });
}

function draw(root, content) {
  const find = (selector) => root.querySelector(selector);
  const slider = find("input");
  const number = slider.valueAsNumber;
  const position = content.positions[number];
  const scene = content.scenes[position.scene];
  find(".track").style.setProperty("--place", number / slider.max);
  find(".track").style.setProperty("--margin", position.margin.length);
  write(find("output"), position.text);
  write(find(".margin-note"), position.margin.text);
  slider.ariaLabel = content.label;
  slider.ariaValueText = position.line;
  content.presets.forEach((preset, n) => {
    find(".presets").children[n].ariaPressed = preset.position === number;
  });
  drawCards(find(".cards"), scene.cards);
  drawPeople(find(".people"), content.people, scene.people);
  drawExamples(find(".examples"), content.examples, position.scene);
  drawExamples(find(".free-text"), content.texts, position.scene);
  find(".judged").dataset.verdict = position.verdict;
  write(find("summary"), position.line);
  fill(find(".judged ul"), position.details, () => make("li"), write);
  fill(find(".warnings"), scene.warnings, () => make("div"), write);
}

// The page calls this again after each of its runs. `data.turn` is the last move that it has seen,
// so an answer to an earlier move never pulls the thumb back.
export default function showBoard({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".board");
  const slider = root.querySelector("input");
  const { content } = data;
  const state = (root.state ??= { turn: 0, unanswered: 0, isMoving: false });
  const notice = root.querySelector(".out-of-touch");

  // A move is sent again until the page answers it, since a server that restarts loses it.
  // Each wait is twice the last, so that a server that is merely slow gets to answer.
  const send = (patience = PATIENCE) => {
    state.turn = Math.max(Date.now(), state.turn + 1, data.turn + 1);
    const { limit } = content.positions[slider.valueAsNumber];
    setStateValue("move", { limit, turn: state.turn });
    clearTimeout(state.timer);
    state.timer = setTimeout(() => {
      write(notice, content.out_of_touch);
      if (root.isConnected && !state.isMoving) state.send(2 * patience);
    }, patience);
  };
  state.send = send;
  const settle = () => {
    if (!state.isMoving) return;
    state.isMoving = false;
    state.unanswered = Math.max(Date.now(), state.turn + 1, data.turn + 1);
    if (setStateValue) send();
  };
  const follow = () => {
    state.isMoving = true;
    draw(root, content);
  };
  drawTrack(root, content, (position) => {
    slider.value = position;
    follow();
    settle();
  });
  slider.oninput = follow;
  // A thumb that is let go where it was picked up gives no change event.
  slider.onchange = slider.onpointerup = slider.onblur = settle;
  if (data.turn >= state.unanswered) {
    state.unanswered = 0; // a server that has restarted has seen no move
    clearTimeout(state.timer);
    write(notice, "");
    if (!state.isMoving) slider.value = data.start;
  }
  draw(root, content);
}
