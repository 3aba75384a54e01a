// Cuts long names so that those which differ still do. No DOM.

import { shortenInside } from './format.js';

/** Beyond so many names that would look alike, the work is not worth it. */
const ALIKE_MAX = 200;

/** @param {string[]} first @param {string[]} second */
function sharedStart(first, second) {
  const differing = first.findIndex((character, i) => character !== second[i]);
  return differing < 0 ? first.length : differing;
}

/** Keeps both ends, and the word in which the name first differs from its closest twin. @param {string[]} name @param {number} at @param {number} length */
function around(name, at, length) {
  const end = Math.floor(length / 4);
  const room = length - 2 * end - 2;
  const wordStart = name.slice(0, at).join('').search(/\w*$/);
  const from = Math.max(Math.min(wordStart, at), at - Math.floor(room / 2), end);
  const tail = Math.max(from + room, name.length - end);
  const parts = [name.slice(0, end), from > end && '…', name.slice(from, from + room), tail > from + room && '…', name.slice(tail)];
  return parts.filter(Boolean).flat().join('');
}

/**
 * Each name in at most `length` characters.
 * @param {string[]} names @param {number} length @returns {(name: string) => string}
 */
export function shortenApart(names, length) {
  /** @type {Map<string, string[]>} */
  const byCut = new Map();
  for (const name of new Set(names.filter((one) => one.length > length))) {
    const cut = shortenInside(name, length);
    byCut.set(cut, byCut.get(cut) ?? []);
    byCut.get(cut)?.push(name);
  }
  return (name) => {
    const cut = shortenInside(name, length);
    const twins = byCut.get(cut)?.filter((other) => other !== name) ?? [];
    if (!twins.length || twins.length > ALIKE_MAX) return cut;
    const characters = [...name];
    return around(characters, Math.max(...twins.map((twin) => sharedStart(characters, [...twin]))), length);
  };
}
