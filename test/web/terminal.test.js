// A job's output, as a terminal would show it.
import assert from 'node:assert/strict';
import test from 'node:test';

import { Terminal } from '../../web/jobs/terminal.js';

function shown(chunks) {
  const terminal = new Terminal();
  for (const chunk of chunks) terminal.write(chunk);
  return terminal.pieces().map(({ text, look }) => (look ? `<${look}:${text}>` : text)).join('');
}

test('output reads the same however it is cut into pieces', () => {
  for (const [output, expected] of [
    ['one\r\ntwo\n', 'one\ntwo\n'],
    ['loading\rok', 'okading'],
    ['loading\r\x1b[Kok', 'ok'],
    ['abc\b\bX\x07', 'aXc'],
    ['a 1\nb 1\n\x1b[2Aa 2\x1b[1B\x1b[3G3\n', 'a 2\nb 3\n'],
    ['a\nb\nc\x1b[1F\x1b[Jd', 'a\nd'],
    ['\x1b[32mé😀\x1b[1mb\x1b[39mc\x1b[md', '<green:é😀><green bold:b><bold:c>d'],
    ['\x1b[38;5;196ma\x1b[38;2;0;200;210mb\x1b[0;48;5;31mc', '<red:a><cyan:b>c'],
    ['\x1b]0;title\x07\x1b[?25la\x1b(B\x1b]8;;http://x\x1b\\b', 'ab'],
    ['\x1b[999999999Ca', `${' '.repeat(120)}a`],
  ]) {
    assert.equal(shown([output]), expected);
    assert.equal(shown([...output]), expected);
  }
});

test('a flood keeps its end', () => {
  const lines = shown([Array.from({ length: 10_000 }, (_, i) => i).join('\n')]).split('\n');
  assert.deepEqual([lines.length, lines.at(-1)], [3000, '9999']);
});
