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

/**
 * "void ns::Grid<float>::relax(int) const loop at a.cpp:7" is the loop "a.cpp:7" of "Grid<…>::relax".
 * @param {string} name
 */
function readName(name) {
  const [, whole, loop] = /** @type {RegExpExecArray} */ (/^(.*?)(?: loop at (.*))?$/s.exec(name));
  // "[libsolver.so]" tells twins apart, and "[clone ._omp_fn.0]" names an outlined part.
  const [, signature, suffix] = /** @type {RegExpExecArray} */ (/^(.*?)((?: \[.*)?)$/s.exec(whole));
  const bare = withoutArguments(signature).replaceAll('(anonymous namespace)::', '').replace(/ const\b|\[abi:\w+\]/g, '');
  const withoutReturnType = bare === signature ? bare : bare.replace(/^(?:(?!operator).)* (?=\S)/, '');
  // Nothing is left of "(other)" or "(off the CPU)", which are no functions.
  return { whole, loop, short: (withoutReturnType.split('::').slice(-SCOPES_KEPT).join('::') || signature) + suffix };
}

/**
 * Overloads and instances that would look alike keep their whole names.
 * @param {string[]} names @returns {{shortName: string, loop?: string}[]}
 */
export function shortCodeNames(names) {
  const read = names.map(readName);
  const wholeOfShort = new Map(read.map(({ short, whole }) => [short, whole]));
  const ambiguous = new Set(read.filter(({ short, whole }) => wholeOfShort.get(short) !== whole).map(({ short }) => short));
  return read.map(({ short, whole, loop }) => ({ shortName: ambiguous.has(short) ? whole : short, loop }));
}
