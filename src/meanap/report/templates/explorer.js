"use strict";

// Users' text only ever enters the page as a text node.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(label, onClick) {
  const made = element("button", "", label);
  if (onClick) made.addEventListener("click", onClick);
  return made;
}

function plainTable(headings, numeric, rows) {
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, at) => element(tag, numeric(at) ? "number" : "", cell)));
  const body = element("tbody", "", ...rows.map((cells) => line("td", cells)));
  return element("table", "", element("thead", "", line("th", headings)), body);
}

const PAGE = 200;
const data = JSON.parse(document.getElementById("data").textContent);
const texts = new Map(data.texts);
const table = document.getElementById("explorer");
const search = document.getElementById("search");
const more = document.getElementById("more");
const byText = new Intl.Collator("en", { numeric: true }).compare;
const several = data.systems.length > 1;

const score = (value) => value.toFixed(4);
const signed = (value) => (value > 0 ? "+" : "") + score(value);
const withText = (id, text) => element("span", "", id, text ? element("small", "", text) : "");

const columns = [
  {
    title: data.unit,
    value: (row) => row.id,
    show: (id, row) => button(withText(id, row.text)),
  },
  { title: data.sought, number: true, value: (row) => row.explanations[0].relevant },
  ...data.systems.map((name, at) => ({
    title: several ? name : data.measure,
    number: true,
    value: (row) => row.values[at],
    show: score,
  })),
  data.systems.length === 2 && {
    title: "Difference",
    number: true,
    value: (row) => row.values[1] - row.values[0],
    show: (value) => element("span", value > 0 ? "gain" : value < 0 ? "fall" : "", signed(value)),
  },
  data.rows.some((row) => row.cause) && {
    title: several ? `Main loss of ${data.systems[data.best]}` : "Main loss",
    value: (row) => row.cause,
  },
].filter(Boolean);

const state = { column: columns[2 + data.best], rising: true, limit: PAGE };

function worked(explanation) {
  const item = (id) => withText(id, texts.get(id));
  const steps = plainTable(
    ["Rank", "Item", "Judgment", "Hits", "Precision", "Recall", "Interpolated"],
    (at) => at === 0 || at > 2,
    explanation.steps.map(([rank, id, ...rest]) => [rank, item(id), ...rest.slice(0, -1)]),
  );
  explanation.steps.forEach((step, at) => steps.tBodies[0].rows[at].classList.toggle("hit", !!step.at(-1)));
  const parts = [plainTable(["Measure", "Value", "Arithmetic"], (at) => at === 1, explanation.sums), steps];
  if (explanation.laterHits) {
    parts.push(element("p", "note", `${explanation.laterHits} later hits are not shown; meanap explain lists them all.`));
  }
  if (explanation.missed.length) {
    const rows = explanation.missed.map(([reason, id]) => [item(id), reason]);
    if (explanation.moreMissed) rows.push([`and ${explanation.moreMissed} more`, ""]);
    parts.push(plainTable(["Never found", "Reason"], () => false, rows));
  }
  return parts.map((part) => element("div", "scroll", part));
}

function drillDown(row) {
  const content = element("div", "");
  const choose = (chosen) => {
    tabs.forEach((tab, at) => tab.setAttribute("aria-pressed", at === chosen));
    content.replaceChildren(...worked(row.explanations[chosen]));
  };
  const tabs = data.systems.map((name, at) => button(name, () => choose(at)));
  choose(data.best);
  const cell = element("td", "", element("div", "panel", several ? element("div", "tabs", ...tabs) : "", content));
  cell.colSpan = columns.length;
  return element("tr", "explanation", cell);
}

function line(row) {
  const cells = columns.map(({ number, value, show = String }) =>
    element("td", number ? "number" : "", show(value(row), row)),
  );
  const made = element("tr", "row", ...cells);
  made.addEventListener("click", () => {
    const open = made.classList.toggle("open");
    made.querySelector("button").setAttribute("aria-expanded", open);
    if (open) made.after(drillDown(row));
    else made.nextElementSibling.remove();
  });
  return made;
}

function draw() {
  const wanted = search.value.trim().toLowerCase();
  const { value, number } = state.column;
  const order = number ? (a, b) => a - b : byText;
  const rows = data.rows
    .filter((row) => `${row.id} ${row.text} ${row.cause}`.toLowerCase().includes(wanted))
    .sort((a, b) => order(value(a), value(b)) * (state.rising ? 1 : -1) || byText(a.id, b.id));
  table.tBodies[0].replaceChildren(...rows.slice(0, state.limit).map(line));
  more.hidden = rows.length <= state.limit;
  document.getElementById("count").textContent = `${rows.length} of ${data.rows.length}`;
  for (const column of columns) {
    const direction = state.rising ? "ascending" : "descending";
    column.heading.setAttribute("aria-sort", column === state.column ? direction : "none");
  }
}

for (const column of columns) {
  column.heading = element("th", column.number ? "number" : "", button(column.title));
  column.heading.addEventListener("click", () => {
    Object.assign(state, { column, rising: column !== state.column || !state.rising });
    draw();
  });
  table.tHead.rows[0].append(column.heading);
}
search.addEventListener("input", draw);
more.addEventListener("click", () => {
  state.limit += PAGE;
  draw();
});
draw();
