// The page's three views. Text from the model is only ever put in text nodes, and ids are always strings.

const LIST_LENGTH = 10;
const MATCHES = 6;

const $ = (id) => document.getElementById(id);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const figure = (n) => n.toLocaleString("en", { maximumFractionDigits: 2 });
const nameOf = ({ item, title }) => title || `Item ${item}`;
const briefly = (entry) => nameOf(entry).replace(/ \([^()]*\)$/, ""); // without its year

let model;
const mine = new Map(JSON.parse(sessionStorage.getItem("mine"))); // id → { item, title, value }

// Asking the server

/** JavaScript would round an id such as 9007199254740993, so ids are quoted before the text is parsed. */
function parseExactly(text) {
  const idOrString = /("(?:item|user|example_user)":)(-?\d+)|"(?:[^"\\]|\\.)*"/g;
  return JSON.parse(text.replace(idOrString, (match, key, digits) => (key ? `${key}"${digits}"` : match)));
}

async function ask(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? parseExactly(await response.text()) : {};
  if (response.ok) return answer;
  const message = answer.detail ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

const get = (path, query = {}) => ask(`${path}?${new URLSearchParams(query)}`);
const post = (path, body) =>
  ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

function unlessUnknown(error) {
  if (error.status !== 404) throw error;
  return { items: [], unknown: error.message };
}

/** Draws what `load` gives, unless a later call has overtaken it. */
function refresher(load, draw) {
  let latest = 0;
  return async (...given) => {
    const call = ++latest;
    try {
      const answer = await load(...given);
      if (call !== latest) return;
      complain("");
      draw(answer, ...given);
    } catch (error) {
      if (call === latest) error.status === 401 ? lock() : complain(error.message);
    }
  };
}

function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

// Rows

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function row(entry, detail, ...rest) {
  const link = element("a", { href: `#similar=${encodeURIComponent(entry.item)}` }, nameOf(entry));
  const words = element("div", { className: "words" }, link, detail && element("p", { className: "detail" }, ...detail));
  const made = element("li", {}, words, ...rest);
  made.dataset.item = entry.item;
  return made;
}

const aside = (text) => element("span", { className: "figure" }, text);

/** Replaces a list's rows, and keeps the keyboard's place in it. */
function fill(list, rows) {
  const focused = list.contains(document.activeElement) && document.activeElement;
  const controls = (item) => [...item.querySelectorAll("a, button")];
  const former = focused && focused.closest("li");
  const [place, control] = former ? [[...list.children].indexOf(former), controls(former).indexOf(focused)] : [];
  list.replaceChildren(...rows);
  if (former) (rows.length ? controls(rows[Math.min(place, rows.length - 1)])[control] : $("you-search")).focus();
}

function recommendation(entry, who, ...rest) {
  const reasons = (entry.reasons ?? []).filter((reason) => reason.contribution > 0);
  const strong = reasons.filter((reason) => reason.contribution >= reasons[0].contribution / 3);
  const named = strong.flatMap((reason, n) => [
    n ? " and " : `Because ${who} ${model.scale ? "rated" : "chose"} `,
    element("bdi", {}, briefly(reason)),
    model.scale && `\u00a0${figure(reason.value)}/${figure(model.scale.high)}`,
  ]);
  const predicted = model.scale && "prediction" in entry && aside(`predicted ${entry.prediction.toFixed(1)}`);
  return row(entry, named.length && named, predicted, ...rest);
}

// Rating

/** Five stars across the model's scale, or words where there are only one or two things to say. */
function choices() {
  if (!model.scale) return [{ value: 1, word: "Add" }];
  const { low, high } = model.scale;
  if (low === high) return [{ value: high, word: "Add" }];
  if (high === 1 && (low === 0 || low === -1)) return [{ value: low, word: "Dislike" }, { value: 1, word: "Like" }];
  const first = high === 5 && low >= 0 && low <= 2 ? 1 : low;
  return [0, 1, 2, 3, 4].map((step) => ({ value: first + (step * (high - first)) / 4 }));
}

/** One stop for Tab. Arrows move within it, a digit chooses at once, and choosing again takes it back. */
function rating(entry) {
  const buttons = choices().map(({ value, word }, n) => {
    const label = word ?? `Rate ${figure(value)}`;
    const button = element("button", { value, title: label, ariaLabel: label, tabIndex: n ? -1 : 0 }, word);
    button.onclick = () => rate(entry, mine.get(entry.item)?.value === value ? undefined : value);
    return button;
  });
  const group = element("div", { role: "group", ariaLabel: nameOf(entry), className: "rating" }, ...buttons);
  group.classList.toggle("worded", buttons.length < 5);
  group.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const target = buttons[step ? buttons.indexOf(event.target) + step : parseInt(event.key) - 1];
    target?.focus();
    if (!step) target?.click();
  };
  group.addEventListener("focusin", (event) => buttons.forEach((each) => (each.tabIndex = each === event.target ? 0 : -1)));
  return group;
}

function markRatings() {
  for (const button of document.querySelectorAll(".rating button")) {
    button.ariaPressed = mine.get(button.closest("li").dataset.item)?.value === Number(button.value);
  }
}

function rate({ item, title }, value) {
  value === undefined ? mine.delete(item) : mine.set(item, { item, title, value });
  showMine();
}

function showMine() {
  sessionStorage.setItem("mine", JSON.stringify([...mine]));
  fill($("mine"), [...mine.values()].reverse().map((entry) => row(entry, null, rating(entry))));
  $("mine-card").hidden = !mine.size;
  markRatings();
  showPicks();
}

const showPicks = refresher(
  () => {
    const history = Object.fromEntries([...mine.values()].map(({ item, value }) => [item, value]));
    return post("recommend", { history, n: LIST_LENGTH, by: $("by").value, reasons: 2 });
  },
  ({ items, fallback, warnings = [] }) => {
    const before = new Set([...$("picks").children].map((each) => each.dataset.item));
    const rows = items.map((entry) => recommendation(entry, "you", rating(entry)));
    for (const each of rows) each.classList.toggle("new", before.size > 0 && !before.has(each.dataset.item));
    fill($("picks"), rows);
    markRatings();
    $("picks-heading").textContent = fallback ? "Popular with everyone" : "Recommended for you";
    const hint = fallback ? `${model.scale ? "Rate" : "Add"} something, and this list becomes yours.` : "";
    $("picks-note").textContent = [...warnings, items.length ? hint : "There is nothing left to recommend."].join(" ").trim();
    const leader = fallback || !items.length ? "" : `Top pick: ${nameOf(items[0])}`;
    $("to-picks").textContent = $("spoken").textContent = leader;
  },
);

// Searching

function searchBox(view, extra) {
  const [input, list] = [$(`${view}-search`), $(`${view}-found`)];
  const show = refresher(
    () => get("search", { q: input.value.trim(), n: MATCHES }),
    ({ items }) => {
      fill(list, items.map((entry) => row(entry, null, extra(entry))));
      markRatings();
      const outcome = items.length ? "Best matches" : "Nothing matches. Try fewer words.";
      $(`${view}-found-note`).textContent = input.value.trim() ? outcome : "Most popular";
    },
  );
  input.oninput = () => show();
  input.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    (list.querySelector("button") ?? list.querySelector("a"))?.focus();
  };
  return show;
}

const searchToRate = searchBox("you", rating);
const searchToCompare = searchBox("similar", (entry) => aside(counted(entry.users, "user")));

// A user, and an item

const showUser = refresher(
  (user) =>
    Promise.all([
      get("history", { user, n: 15 }).catch(unlessUnknown),
      post("recommend", { user, n: LIST_LENGTH, reasons: 2 }),
    ]),
  ([seen, { items, fallback }], user) => {
    const valued = ({ value }) => (model.scale ? `rated ${figure(value)}` : value !== 1 && `× ${figure(value)}`);
    fill($("seen"), seen.items.map((entry) => row(entry, null, valued(entry) && aside(valued(entry)))));
    const total = seen.unknown ?? counted(seen.total, model.scale ? "rating" : "item");
    $("seen-note").textContent = seen.items.length < seen.total ? `The top ${seen.items.length} of ${total}` : total;
    $("theirs-card").hidden = false;
    $("theirs-heading").textContent = fallback ? "Popular with everyone" : `Recommended for user ${user}`;
    $("theirs-note").textContent = fallback ? "This is the list for someone of whom nothing is known." : "";
    fill($("theirs"), items.map((entry) => recommendation(entry, "they")));
  },
);

const showSimilar = refresher(
  (item) =>
    Promise.all([get("search", { q: item, n: 1 }), get("similar", { item, n: LIST_LENGTH }).catch(unlessUnknown)]),
  ([found, { items, unknown }]) => {
    const likeness = ({ score }) => [element("meter", { value: score, ariaLabel: "Similarity" }), aside(score.toFixed(2))];
    $("alike-card").hidden = false;
    $("alike-heading").textContent = unknown ? "Nothing to compare" : `Most like ${nameOf(found.items[0])}`;
    $("alike-note").textContent = unknown ?? "";
    $("alike").replaceChildren(...items.map((entry) => row(entry, null, ...likeness(entry))));
    $("alike-heading").focus();
  },
);

// Moving between the views. The address holds the place, so Back and bookmarks work.

function reveal(view) {
  for (const each of document.querySelectorAll(".view, #unlock")) each.hidden = each.id !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.dataset.view === view ? "page" : null;
  document.querySelector("nav").hidden = view === "unlock";
}

function navigate() {
  const [[view, id] = []] = new URLSearchParams(location.hash.slice(1));
  reveal(view === "user" || view === "similar" ? view : "you");
  if (view === "user") {
    $("user-id").value = id || $("user-id").value || model.example_user;
    showUser($("user-id").value);
  } else if (view === "similar") {
    searchToCompare();
    if (id) showSimilar(id);
  } else {
    searchToRate();
    showMine();
  }
}

function lock() {
  reveal("unlock");
  complain(sessionStorage.getItem("token") ? "That is not the server’s token." : "");
  sessionStorage.removeItem("token");
  $("token").focus();
}

const start = refresher(
  () => get("model"),
  (information) => {
    model = information;
    const rows = counted(model.rows, model.scale ? "rating" : "interaction");
    $("facts").textContent = `${counted(model.users, "user")} · ${counted(model.items, "item")} · ${rows}`;
    $("invitation").textContent = model.scale ? "Rate a few that you know" : "Add a few that you like";
    $("mine-heading").textContent = model.scale ? "Your ratings" : "Your items";
    $("you-search").placeholder = $("similar-search").placeholder = model.titles ? "Search titles" : "Search ids";
    $("by").hidden = model.rankings.length < 3;
    window.onhashchange = navigate;
    navigate();
  },
);

$("unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("token").value.trim().replace(/[^!-~]/g, "?")); // all that a header can hold
  $("token").value = "";
  start();
};
$("user-form").onsubmit = (event) => {
  event.preventDefault();
  location.hash = `user=${encodeURIComponent($("user-id").value)}`;
};
$("by").onchange = () => showPicks();
$("to-picks").onclick = () => {
  $("picks-heading").scrollIntoView();
  $("picks-heading").focus();
};
new IntersectionObserver((sightings) => ($("to-picks").hidden = sightings.at(-1).isIntersecting), {
  rootMargin: "100000px 0px -25% 0px", // once the list has come into sight, or gone past
}).observe($("picks"));
$("clear").onclick = () => {
  mine.clear();
  showMine();
  $("you-search").focus();
};
start();
