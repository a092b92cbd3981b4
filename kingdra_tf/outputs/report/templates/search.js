// Finding samples by their words, and marking those words where they are shown.

const searchedColumns = [...listing.columns, idColumn, ...labelColumns];
const plainLetters = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");

// A pattern that lists each letter's accented forms spares making a plain copy of every text.
const ACCENTED = new Map([["'", ["’"]], ["’", ["'"]]]);
for (const [first, last] of [[0xc0, 0x24f], [0x386, 0x45f], [0x1e00, 0x1eff]]) {
  for (let code = first; code <= last; code++) {
    const letter = String.fromCharCode(code), plain = plainLetters(letter);
    if (plain !== letter) addTo(ACCENTED, plain.toLowerCase(), letter);
  }
}

function patternFor(words) {
  const parts = [...plainLetters(words).toLowerCase().replace(/\s+/g, " ")].map((letter) => {
    if (ACCENTED.has(letter)) return `[${letter}${ACCENTED.get(letter).join("")}][\\u0300-\\u036f]*`;
    return letter === " " ? "\\s+" : letter.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return new RegExp(parts.join(""), "i");
}

/** The query's terms, each a pattern and the columns to look in: word, "a phrase", column:word. */
function parseQuery(query) {
  return (query.match(/(?:"[^"]*"|\S)+/g) ?? []).flatMap((term) => {
    const text = term.replaceAll('"', "") || term;
    const colon = text.indexOf(":"), name = text.slice(0, Math.max(colon, 0)).toLowerCase();
    const named = searchedColumns.filter((column) => name && column.name.toLowerCase() === name);
    const words = named.length ? text.slice(colon + 1) : text;
    return plainLetters(words) ? [{ pattern: patternFor(words), columns: named.length ? named : searchedColumns }] : [];
  });
}

/** The samples that hold every term. */
function findSamples(terms) {
  let found = everyIndex;
  for (const { pattern, columns } of terms) {
    const holds = new Uint8Array(everyIndex.length);
    for (const { cells } of columns) {
      for (const index of found) {
        if (index >= cells.length) break;
        if (!holds[index] && pattern.test(cells[index])) holds[index] = 1;
      }
    }
    found = found.filter((index) => holds[index]);
  }
  return found;
}

const MAX_MARKS = 200, LEAD_IN = 40;

function patternIn(column) {
  const sources = view.terms.filter((term) => term.columns.includes(column)).map((term) => term.pattern.source);
  return sources.length ? new RegExp(sources.join("|"), "gi") : null;
}

/** A cell as nodes, with the search's words marked. Past `length`, the part around the first. */
function markedCell(column, index, length = Infinity) {
  const pattern = patternIn(column), nodes = [];
  let text = column.cells[index] ?? "…", end = 0;
  if (text.length > length) {
    const first = pattern ? text.search(pattern) : 0, start = first > 2 * LEAD_IN ? first - LEAD_IN : 0;
    text = (start ? "…" : "") + text.slice(start, start + length) + (start + length < text.length ? "…" : "");
  }
  for (const match of pattern ? text.matchAll(pattern) : []) {
    nodes.push(text.slice(end, match.index), element("mark", {}, match[0]));
    end = match.index + match[0].length;
    if (nodes.length >= 2 * MAX_MARKS) break;
  }
  return [...nodes, text.slice(end)];
}
