// A patch in git's format, file by file.

import { fill, h } from "../lib/dom.js";
import { badge } from "../lib/widgets.js";
import { counted, t } from "../lib/words.js";

/**
 * @typedef {{kind: string, text: string, before?: number, after?: number}} Line
 * @typedef {{name: string, notes: string[], lines: Line[]}} File
 */

/** Files open by themselves up to this much, and each shows this much at a time, so that no patch can stall the page. */
const linesAtOnce = 1500;

/** Both halves of a header name the same file. @param {string} header */
function nameIn(header) {
  const second = header.slice((header.length + 1) / 2);
  return second.startsWith('"') ? `"${second.slice(3)}` : second.slice(2);
}

/** @param {string} patch */
function parse(patch) {
  /** @type {File[]} */
  const files = [];
  let before = 0, after = 0;
  for (const line of patch.split("\n")) {
    const file = files.at(-1), hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line), text = line.slice(1);
    if (line.startsWith("diff --git ")) files.push({ name: nameIn(line.slice(11)), notes: [], lines: [] });
    else if (!file || !line) continue;
    else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file.lines.push({ kind: "hunk", text: line });
    } else if (file.lines.length === 0) file.notes.push(line);
    else if (line[0] === "+") file.lines.push({ kind: "added", text, after: after++ });
    else if (line[0] === "-") file.lines.push({ kind: "removed", text, before: before++ });
    else if (line[0] === " ") file.lines.push({ kind: "same", text, before: before++, after: after++ });
    else file.lines.push({ kind: "hunk", text: line });
  }
  return files;
}

/** Where one line replaced one other, marks the part in which they differ. @param {Line[]} lines @param {number} i */
function marked(lines, i) {
  const { kind, text } = lines[i], first = kind === "added" ? i - 1 : i;
  const kinds = [-1, 0, 1, 2].map((offset) => lines[first + offset]?.kind);
  if (kinds[0] === "removed" || kinds[1] !== "removed" || kinds[2] !== "added" || kinds[3] === "added") return text;
  const own = [...text], other = [...lines[i === first ? i + 1 : first].text], shared = Math.min(own.length, other.length);
  let start = 0, end = 0;
  while (start < shared && own[start] === other[start]) start++;
  while (start + end < shared && own.at(-1 - end) === other.at(-1 - end)) end++;
  const part = (/** @type {number} */ from, /** @type {number} */ to) => own.slice(from, to).join("");
  return start + end === 0 ? text : [part(0, start), h("mark", "", part(start, own.length - end)), part(own.length - end, own.length)];
}

/** @param {Line[]} lines @param {number} from @returns {HTMLElement[]} */
function rows(lines, from) {
  const to = from + linesAtOnce;
  const shown = lines.slice(from, to).map(({ kind, before, after }, i) =>
    h("div", `line ${kind}`, h("span", "", before), h("span", "", after), h("code", "", marked(lines, from + i))));
  const more = h("button", { class: "plain more", onclick: () => more.replaceWith(...rows(lines, to)) }, t("Show more"));
  return to < lines.length ? [...shown, more] : shown;
}

/** @param {Line[]} lines */
function tally(lines) {
  const count = (/** @type {string} */ kind) => lines.filter((line) => line.kind === kind).length;
  return h("span", "tally", h("ins", "", `+${count("added")}`), h("del", "", `−${count("removed")}`));
}

/** @param {File} file @param {boolean} open @param {number} position */
function fileView(file, open, position) {
  const has = (/** @type {string} */ start) => file.notes.some((note) => note.startsWith(start));
  const content = () => [file.notes.filter((note) => !/^(---|\+\+\+|new file|deleted file) /.test(note)).map((note) => h("p", "muted", note)), rows(file.lines, 0)];
  const body = h("div", "lines", open && content());
  return h("details", { class: "file", open, "data-key": `${position} ${file.name}`, ontoggle: () => body.firstChild || fill(body, content()) },
    h("summary", "", h("code", "", file.name), has("new file") && badge("good", t("New")), has("deleted file") && badge("bad", t("Deleted")), tally(file.lines)), body);
}

/** @param {string} patch @param {boolean} [totals] */
export function diff(patch, totals = false) {
  const files = parse(patch);
  let room = linesAtOnce;
  return [
    totals && h("p", "totals", counted(new Set(files.map(({ name }) => name)).size, "{0} file changed", "{0} files changed"), tally(files.flatMap(({ lines }) => lines))),
    files.map((file, i) => fileView(file, (room -= file.lines.length) > 0 || i === 0, i)),
  ];
}
