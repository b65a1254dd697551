"use strict";
// Only one result is parsed, and one page of it drawn, so that large test sets stay quick.
const PAGE_SIZE = 50;
const STEP_NAMES = { h: "homophone", s: "substitution", d: "deletion", i: "insertion" };
const byId = (id) => document.getElementById(id);
const embedded = (id) => JSON.parse(byId(id).textContent);
const byWord = byId("utterances").dataset.metric === "wer";
const units = (text) => text.match(byWord ? /\S+/gu : /\S/gu) ?? [];
const fold = (text) => text.normalize("NFKC").toLowerCase();

let utterances = [];
let matches = [];
let first = 0;

function loadResult() {
  const chosen = byId("result").selectedOptions[0];
  const test = embedded(`test-${chosen.dataset.test}`);
  const outputs = embedded(`outputs-${chosen.index}`);
  utterances = test.ids.map((id, index) => {
    const reference = test.references[index];
    const [hypothesis, steps] = outputs[index] ?? [reference, ""];
    return { id, reference, hypothesis, steps, errors: steps.replaceAll("e", "").length };
  });
  document.querySelectorAll(".examples").forEach((examples, index) => {
    examples.hidden = index !== chosen.index;
  });
  search();
}

function search() {
  const query = fold(byId("search").value.trim());
  const kinds = [...byId("filter").value];
  matches = utterances.filter((utterance) => {
    if (kinds.length && !kinds.some((kind) => utterance.steps.includes(kind))) return false;
    if (!query) return true;
    utterance.text ??= fold([utterance.id, utterance.reference, utterance.hypothesis].join("\n"));
    return utterance.text.includes(query);
  });
  if (byId("order").value === "errors") matches.sort((a, b) => b.errors - a.errors);
  showPage(0);
}

function showPage(start) {
  first = start;
  const shown = matches.slice(first, first + PAGE_SIZE);
  const [from, to, total] = [first + 1, first + shown.length, matches.length];
  const count = (number) => number.toLocaleString("en");
  byId("list").replaceChildren(...shown.map(drawUtterance));
  byId("count").textContent = total
    ? `${count(from)} to ${count(to)} of ${count(total)}`
    : "No utterance matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = to >= total;
}

function turnPage(pages) {
  showPage(first + pages * PAGE_SIZE);
  byId("utterances").scrollIntoView();
}

function drawUtterance({ id, reference, hypothesis, steps, errors }) {
  const article = byId("utterance").content.cloneNode(true);
  const [said, heard] = [units(reference), units(hypothesis)];
  article.querySelector(".id").textContent = id;
  article.querySelector(".errors").textContent = `${errors} wrong, of ${said.length}`;
  const alignment = article.querySelector(".alignment");
  let [above, below] = [0, 0];
  for (const step of steps || "e".repeat(said.length)) {
    const pair = alignment.appendChild(document.createElement("span"));
    pair.className = step;
    if (step !== "e") pair.title = STEP_NAMES[step];
    for (const unit of [step === "i" ? "" : said[above++], step === "d" ? "" : heard[below++]]) {
      pair.appendChild(document.createElement("bdi")).textContent = unit;
    }
  }
  return article;
}

byId("result").addEventListener("change", loadResult);
for (const id of ["filter", "order", "search"]) byId(id).addEventListener("input", search);
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
loadResult();
