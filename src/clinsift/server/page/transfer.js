// The dialogs that bring documents in and take results out.

import { call, request, signed } from "./api.js";
import { $, $$, element, plural, say } from "./dom.js";
import { ask, choiceField, labelled, textField } from "./forms.js";

const MAX_FILE_BYTES = 37_000_000; // what fits in a request as base64
const LINE_LABEL = /^\s*(?:(?:part )?(II|2(?=[.):]))[.):]?|(?:[I1][ .]?\(?|\(?(?=.[):]))([a-d])[.):]?)\s/i;
const PART_I = ["Ia", "Ib", "Ic", "Id"];
const ENCODINGS = { "utf-8-sig": "UTF-8", cp1252: "Windows, Western", cp1251: "Windows, Cyrillic", "utf-16": "UTF-16" };
const FORMATS = {
  csv: "Table (CSV)",
  xlsx: "Table (Excel)",
  html: "Report (HTML)",
  fhir: "FHIR R4 (NDJSON)",
  omop: "OMOP CDM 5.4 (ZIP of CSV)",
  jsonl: "JSON lines",
  isbar: "ISBAR sheet (HTML)",
  parquet: "Table (Parquet)",
  cepidc: "CépiDC",
  "summary-html": "Summary (HTML)",
  "summary-csv": "Summary (CSV)",
};
const drafts = {}; // by job, what was typed into a form that was then closed
const choicesOf = (names) => Object.entries(names).map(([value, label]) => ({ value, label }));

/** `show` gets the numbers of the documents that were added, or were there already. */
export async function addDocuments(job, show) {
  const isCertificate = job === "causes";
  const files = element("input", { type: "file", multiple: true });
  const failures = element("ul.failures");
  const text = isCertificate
    ? [...PART_I.map((line, at) => textField(line, at ? `${line}, due to` : "Ia, the direct cause")), textField("II", "II, other conditions")]
    : [labelled("Paste the text (Ctrl+Enter adds it)", element("textarea", { name: "text", rows: 9 }))];
  if (isCertificate) spreadPastedLines(text.map((field) => field.querySelector("input")));
  const person = isCertificate ? [textField("age", "Age"), textField("sex", "Sex")] : [];
  const facts = [textField("id", "Document id"), textField("patient", "Patient id"), textField("date", isCertificate ? "Date of death" : "Date", "", { placeholder: "YYYY-MM-DD" })];
  const upload = [
    labelled("Or upload files: text, Word, CSV, Excel, JSONL, FHIR", files),
    element("details", {}, element("summary", {}, "File options"), element("div.row", {}, choiceField("encoding", "Encoding", choicesOf(ENCODINGS)), textField("column", "Text column"))),
  ];

  async function submit(values) {
    const total = { added: [], known: [], failed: [], warnings: [] };
    const send = async (id, sending) => {
      const answer = await sending().catch((refusal) => ({ failed: [{ id, error: refusal.message }] }));
      for (const key in total) total[key].push(...(answer[key] ?? []));
    };
    const lines = isCertificate ? { part1: PART_I.map((line) => values[line]), part2: [values.II] } : { text: values.text };
    const isTyped = Object.values(lines).flat().some((line) => line.trim());
    if (!isTyped && !files.files.length) throw new Error("Paste a text or choose a file.");
    const known = ["id", "patient", "date", "age", "sex"].filter((key) => values[key]?.trim()).map((key) => [key, values[key]]);
    if (isTyped) await send("The text", () => call("reviews", signed({ job, documents: [{ ...lines, ...Object.fromEntries(known) }] })));
    for (const file of files.files) {
      const choices = { job, name: file.name, encoding: values.encoding, text_column: values.column.trim() || null };
      await send(file.name, async () => call("reviews/upload", signed({ ...choices, content: await base64(file) })));
    }
    await show([...total.added, ...total.known]);
    const summary = `Added ${plural(total.added.length, "document")}${total.known.length ? `; ${total.known.length} there already` : ""}.`;
    if (!total.failed.length) return say([summary, ...total.warnings].join(" "), total.warnings.length > 0);
    if (total.failed.some(({ error }) => /--(encoding|text-column)/.test(error))) {
      $("dialog details").open = true;
      total.warnings.push("The encoding and the text column can be chosen under File options.");
    }
    failures.replaceChildren(...total.failed.slice(0, 50).map(({ id, error }) => element("li", {}, error.includes(id) ? error : `${id}: ${error}`)));
    throw new Error(`${summary} Not read: ${total.failed.length}. ${total.warnings.join(" ")}`);
  }
  const fields = [...text, element("div.row", {}, person, facts), ...upload, failures];
  const typed = fields.flatMap((field) => $$("textarea, input[name]", field));
  for (const input of typed) input.value = drafts[job]?.[input.name] ?? "";
  const isAdded = await ask(`Add ${{ medications: "notes", handover: "handovers", causes: "certificates" }[job]}`, fields, { submit, verb: "Add" });
  drafts[job] = isAdded ? null : Object.fromEntries(typed.map((input) => [input.name, input.value]));
}

/** A one-line box would run a pasted certificate together, so each line goes to the box that it names, or to the next. */
function spreadPastedLines(inputs) {
  inputs.forEach((input, at) => {
    input.onpaste = (event) => {
      const lines = event.clipboardData.getData("text").split(/[\r\n]+/).filter((line) => line.trim());
      if (lines.length < 2) return;
      event.preventDefault();
      let next = at;
      for (const line of lines) {
        const [label, second, letter] = LINE_LABEL.exec(line) ?? [""];
        const named = second ? inputs.length - 1 : "abcd".indexOf(letter?.toLowerCase());
        const last = next === inputs.length ? next - 1 : inputs.length - 2; // only a label leads into part II
        const place = named >= 0 ? named : Math.min(next, Math.max(last, at));
        inputs[place].value = [inputs[place].value, line.slice(label.length).trim()].filter(Boolean).join(", ");
        next = place + 1;
      }
    };
  });
}

function base64(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error(`It is over the limit of ${MAX_FILE_BYTES / 1e6} MB. Split it.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function exportResults(job, queue) {
  const { open = 0, signed_off: done = 0 } = queue.counts[job] ?? {};
  const which = { false: `The ${done} signed off`, true: `All ${open + done}, with the ${open} not yet reviewed` };
  const fields = [
    choiceField("format", "Format", choicesOf(FORMATS).filter((format) => queue.formats.includes(format.value)), sessionStorage.format),
    choiceField("include_open", "Documents", choicesOf(which)),
  ];
  async function submit(values) {
    const response = await request(`reviews/export?${new URLSearchParams({ job, ...values })}`);
    const download = response.headers.get("Content-Disposition").split('"')[1];
    const href = URL.createObjectURL(await response.blob());
    $("dialog").appendChild(element("a", { href, download })).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    sessionStorage.format = values.format;
    const warnings = JSON.parse(response.headers.get("Clinsift-Warnings"));
    say([`Exported ${download}.`, ...warnings].join(" "), warnings.length > 0);
  }
  return ask("Export", fields, { submit, verb: "Download" });
}
