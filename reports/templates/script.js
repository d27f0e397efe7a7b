"use strict";
// Everything here adds to a page that reads without it. Text from the run goes in as text nodes only.
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const form = byId("filters");
const list = byId("list");

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function addCopyButton(box) {
  const button = element("button", { type: "button" }, "Copy");
  button.onclick = () => {
    // Unlike navigator.clipboard, this also works where a CI server shows the page over plain HTTP.
    getSelection().selectAllChildren(box.querySelector("code"));
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  box.append(button);
  return box;
}

// A row is numbers into `strings`: these six columns, then names and values in turn.
const [ID, STATUS, KIND, EVIDENCE, PAIR, ANCHOR, FACTS] = [0, 1, 2, 3, 4, 5, 6];
const { strings, rows } = JSON.parse(byId("data").textContent);
const folded = strings.map((text) => text.toLowerCase());
let matches = [];

function factsOf(row) {
  const facts = element("dl", { className: "facts" });
  for (let i = FACTS; i < row.length; i += 2) {
    const [name, value] = [strings[row[i]], strings[row[i + 1]]];
    const command = () => addCopyButton(element("div", { className: "command" }, element("code", {}, value)));
    facts.append(element("dt", {}, name), element("dd", {}, name === "replay" ? command() : value));
  }
  const links = element("p", { className: "links" });
  links.append(element("a", { href: `#results?${new URLSearchParams({ id: strings[row[ID]] })}` }, "Link to this result"));
  if (strings[row[ANCHOR]]) links.append(element("a", { href: `#${strings[row[ANCHOR]]}` }, "See the finding"));
  return [facts, links];
}

function entryOf(row) {
  const [id, status, evidence] = [ID, STATUS, EVIDENCE].map((column) => strings[row[column]]);
  const summary = element("summary", {},
    element("span", {}, element("span", { className: `status ${status}` }, status.replace("-", " "))),
    element("code", {}, id),
    element("small", {}, evidence));
  return element("details", { open: matches.length === 1 }, summary, ...factsOf(row));
}

function showMore() {
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(entryOf));
  byId("more").hidden = list.children.length === matches.length;
}

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  // Every word, or phrase in quotes, must be somewhere in the row.
  const words = (wanted.q.toLowerCase().match(/"[^"]+"|[^\s"]+/g) ?? []).map((word) => word.replaceAll('"', ""));
  const hits = words.map((word) => folded.map((text) => text.includes(word)));
  const equal = Object.entries({ id: ID, status: STATUS, kind: KIND, pair: PAIR }).filter(([name]) => wanted[name]);
  matches = rows.filter((row) =>
    equal.every(([name, column]) => strings[row[column]] === wanted[name]) &&
    (!wanted.family || strings[row[ID]].split("/", 1)[0] === wanted.family) &&
    hits.every((hit) => row.some((number, column) => hit[number] && column !== ANCHOR)));
  const count = (number) => number.toLocaleString("en");
  const scope = wanted.id || wanted.pair.replace("/", " to ");
  byId("shown").textContent = `${count(matches.length)} of ${count(rows.length)} results${scope && `, for ${scope}`}`;
  list.replaceChildren();
  showMore();
}

function filterAndRemember() {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
  history.replaceState(null, "", query ? `#results?${query}` : "#results");
  filter();
}

function setFilters(query) {
  for (const field of form.querySelectorAll("[name]")) field.value = query.get(field.name) ?? "";
}

function clearFilters() {
  setFilters(new URLSearchParams());
  filterAndRemember();
}

// A link is to an element, which is unfolded, or to the results with some filters.
function follow() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/s);
  const target = name && byId(name);
  if (name === "results") setFilters(new URLSearchParams(query));
  if (name === "results" || !list.children.length) filter();
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  target.scrollIntoView();
  const first = name === "results" ? query && list.firstChild?.firstChild : target.querySelector(":scope > summary");
  if (first) first.focus({ preventScroll: true });
}

function search() {
  byId("results").scrollIntoView();
  form.elements.q.focus({ preventScroll: true });
}

function moveInList(step) {
  const entries = [...list.children];
  const next = Math.max(entries.indexOf(document.activeElement.closest("#list > details")) + step, 0);
  if (next === entries.length) showMore();
  list.children[next]?.firstChild.focus();
}

// The matrix is one tab stop, and the arrow keys move in it.
function moveInMatrix(link, down, right) {
  const table = link.closest("table");
  let [row, column] = [link.closest("tr").rowIndex, link.closest("td").cellIndex];
  let cell;
  do cell = table.rows[(row += down)]?.cells[(column += right)];
  while (cell && !cell.querySelector("a"));
  if (!cell) return;
  link.tabIndex = -1;
  Object.assign(cell.firstChild, { tabIndex: 0 }).focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const typing = event.target.matches("input, select");
  if (event.key === "Escape" && event.target.closest("#results")) {
    clearFilters();
    search();
  } else if (event.target === form.elements.q && ["Enter", "ArrowDown"].includes(event.key)) moveInList(1);
  else if (typing) return;
  else if (event.key === "/") search();
  else if (event.key === "j" || event.key === "k") moveInList(event.key === "j" ? 1 : -1);
  else if (arrow && event.target.matches(".matrix a")) moveInMatrix(event.target, ...arrow);
  else return;
  event.preventDefault();
}

document.documentElement.classList.add("has-script");
document.querySelectorAll(".command").forEach(addCopyButton);
document.querySelectorAll(".matrix a").forEach((link, index) => (link.tabIndex = index === 0 ? 0 : -1));
for (const field of form.querySelectorAll("[name]")) {
  field.addEventListener(field.matches("select") ? "change" : "input", () => {
    form.elements.namedItem("id").value = "";
    filterAndRemember();
  });
}
form.onsubmit = (event) => event.preventDefault();
byId("clear").onclick = clearFilters;
byId("more").onclick = showMore;
byId("find").onclick = search;
byId("theme").onclick = () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
};
addEventListener("keydown", onKey);
addEventListener("hashchange", follow);
// A click on a link to where the address already points changes no hash.
addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && follow());

let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = document.querySelectorAll("details.printed:not([open])");
  unfolded.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => unfolded.forEach((details) => (details.open = false)));
follow();
