// Short forms of the names of functions and loops, which in C++ can run to thousands of characters.

/** An operator's own brackets are no argument list. */
const TOKENS = /operator ?(?:\(\)|\[\]|->\*?|<=>|<<?=?|>>?=?)|\(anonymous namespace\)|->|[^]/gu;
const SCOPES_KEPT = 2;

/** @param {string} name @returns {string} it without parameters, and with "<…>" for template arguments */
function withoutArguments(name) {
  let [depth, kept] = [0, ''];
  for (const token of name.match(TOKENS) ?? []) {
    if (token === '<' && !depth) kept += '<…>';
    if (token === '<' || token === '(') depth++;
    else if (token === '>' || token === ')') depth--;
    else if (!depth) kept += token;
  }
  return depth ? name : kept;
}

/** "void ns::Grid<float>::relax(int) const loop at a.cpp:7" is "Grid<…>::relax loop at a.cpp:7". @param {string} name */
export function shortCodeName(name) {
  const [, signature, place] = /** @type {RegExpExecArray} */ (/^(.*?)((?: loop at .*| \[(?!abi:).*)?)$/s.exec(name));
  // "(other)" stands for the rest of the program.
  if (/^\(\w+\)$/.test(signature)) return name;
  const bare = withoutArguments(signature).replaceAll('(anonymous namespace)::', '').replace(/ const\b|\[abi:\w+\]/g, '');
  const withoutReturnType = bare === signature ? bare : bare.replace(/^(?:(?!operator).)* (?=\S)/, '');
  return (withoutReturnType.split('::').slice(-SCOPES_KEPT).join('::') || signature) + place;
}

/** Overloads and instances that would look alike keep their whole names. @param {string[]} names */
export function shortCodeNames(names) {
  const short = names.map(shortCodeName);
  /** @type {Map<string, number>} */
  const uses = new Map();
  for (const name of short) uses.set(name, (uses.get(name) ?? 0) + 1);
  return short.map((name, i) => (uses.get(name) === 1 ? name : names[i]));
}
