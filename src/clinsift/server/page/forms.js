// The one dialog, and the kinds of field that go in it.

import { call } from "./api.js";
import { $, element } from "./dom.js";

/**
 * Show a form until it is closed, or `submit` takes its values without an error or a false.
 * Resolves to whether it was submitted.
 */
export function ask(title, fields, { submit, verb = "Save", focus, extra } = {}) {
  const dialog = $("dialog");
  const error = element("p.error", { role: "alert" });
  const cancel = element("button", { type: "button", onclick: () => dialog.oncancel() }, submit ? "Cancel " : "Close ", element("kbd", {}, "Esc"));
  const confirm = submit && element("button.primary", {}, `${verb} `, element("kbd", {}, "↵"));
  const form = element("form", { autocomplete: "off" }, element("h2", { id: "question" }, title), fields, error);
  form.append(element("footer", {}, extra, element("span.spacer"), cancel, confirm));
  form.spellcheck = false; // a browser's spelling service may send the text away
  let finish;
  const answer = new Promise((resolve) => {
    finish = (isSubmitted) => {
      dialog.close();
      dialog.replaceChildren();
      resolve(isSubmitted);
    };
  });
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!submit || confirm.disabled) return;
    confirm.disabled = true;
    error.textContent = "";
    try {
      if ((await submit(Object.fromEntries(new FormData(form)))) !== false && form.isConnected) finish(true);
    } catch (refusal) {
      error.textContent = refusal.message;
    }
    confirm.disabled = false;
  };
  form.onkeydown = (event) => {
    const isPlain = event.target.matches("select:not([multiple]), input[type=checkbox]");
    if (event.key === "Enter" && (isPlain || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  dialog.oncancel = (event) => {
    event?.preventDefault();
    if (!confirm?.disabled) finish(false); // what is being saved cannot be called back
  };
  dialog.onclose = () => !dialog.open && form.isConnected && finish(false);
  dialog.setAttribute("aria-labelledby", "question");
  dialog.replaceChildren(form);
  dialog.showModal();
  const first = (focus && form.elements[focus]) || $("input, textarea, select", form) || confirm || cancel;
  first.focus();
  if (first.type === "text") first.select();
  return answer;
}

export const labelled = (label, control, ...below) => element("div.field", {}, element("label", {}, element("span", {}, label), control), below);

export const textField = (name, label, value = "", properties = {}) => labelled(label, element("input", { name, value, ...properties }));

export const options = (choices, value) => choices.map((own) => element("option", { value: own.value, selected: own.value === value }, own.label));

export const choiceField = (name, label, choices, value) => labelled(label, element("select", { name }, options(choices, value)));

/** Run `look` soon after each change, and pass on only the answer for the latest text. */
function following(input, look, show) {
  let timer;
  const run = async () => {
    const query = input.value;
    const answer = await look(query).catch((refusal) => refusal);
    if (query === input.value) show(answer);
  };
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(run, 120);
  });
  return run;
}

/** A dosage typed in words, with how it will be read. */
export function dosageField(name, label, value) {
  const input = element("input", { name, value, placeholder: name === "dosage" ? "40 mg oral twice daily for 5 days" : "" });
  const reading = element("small.reading", { "aria-live": "polite" });
  following(input, (query) => call("dosage", { query }), (answer) => {
    const daily = answer.daily_dose ? ` (${answer.daily_dose} a day)` : "";
    const lines = answer instanceof Error ? [answer.message] : [answer.reading && `Read as: ${answer.reading}${daily}`, ...answer.doubts];
    reading.textContent = lines.filter(Boolean).join(" ⚠ ");
    reading.classList.toggle("doubt", answer instanceof Error || answer.doubts.length > 0);
  });
  return labelled(label, input, reading);
}

/** A search box whose matches the arrow keys walk through. */
export function searchField(name, label, value, review) {
  const list = element("ul.matches", { id: `${name}-matches`, role: "listbox" });
  const input = element("input", { name, value, role: "combobox", placeholder: "Type a name or a code", "aria-controls": list.id });
  let [matches, current, searched] = [[], -1, value];
  const choose = (at) => {
    current = at;
    input.value = matches[at].value;
    [...list.children].forEach((item, own) => item.setAttribute("aria-selected", own === at));
    input.setAttribute("aria-activedescendant", list.children[at].id);
    list.children[at].scrollIntoView({ block: "nearest" });
  };
  const search = following(input, (query) => call(`reviews/${review.number}/search`, { query }), (answer) => {
    [matches, current, searched] = [answer instanceof Error ? [] : answer, -1, input.value];
    const items = matches.map((match, at) =>
      element("li", { id: `${name}-${at}`, role: "option", onclick: () => (choose(at), input.focus()) }, element("strong", {}, match.value), ` ${match.label}`),
    );
    list.replaceChildren(...items);
    input.setAttribute("aria-expanded", matches.length > 0);
  });
  input.addEventListener("focus", search, { once: true });
  const plain = (text) => text.toLowerCase().replace(/[\s.]/g, "");
  input.onkeydown = async (event) => {
    // Enter on words that are not yet a name or a code picks the best match, to be seen before it is saved.
    if (event.key === "Enter" && ![value, "", matches[current]?.value].includes(input.value) && !input.value.includes("+")) {
      event.preventDefault();
      if (searched !== input.value) await search();
      if (!matches.length || plain(matches[0].value) === plain(input.value)) input.form?.requestSubmit();
      else choose(0);
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && matches.length) {
      event.preventDefault();
      choose(Math.min(Math.max(current + step, 0), matches.length - 1));
    }
  };
  return labelled(label, input, list);
}
