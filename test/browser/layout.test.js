// What holds on every page: it fits the window, takes the keyboard, and can be read in both themes.
import assert from 'node:assert/strict';

import { heatFiles, lines, point, run } from '../api/records.js';
import { TRACED, WINDOW } from '../api/traces.js';
import { browserTest } from './dashboard.js';

const relax = (type, rule, part) =>
  `sim::numerics::Grid<${type}, std::vector<${type}, std::allocator<${type}> >, sim::numerics::${rule}>::relax(std::vector<int, std::allocator<int> > const&) [clone ._omp_fn.${part}]`;
const FUNCTIONS = [['double', 'Jacobi', 0], ['double', 'Damped', 0], ['float', 'Jacobi', 0], ['float', 'Jacobi', 1]].map((parts) => relax(...parts));

/** Every column at its widest: scaled roofs, large counts, ranges and several quality words. */
const crowded = (date) => run('md', [
  ...FUNCTIONS.map((name, i) => point(`md_${name}`, 4 ** i / 64, 4 ** i / 16, 1234.5, {
    samples: 12_345_678, num_regions: 0, num_threads: 3, quality: ['time-inflated', 'bytes-estimated', 'multiplexed'], code: { function: name },
  })),
  { label: 'md_wide', total_flops_range: [8e9, 16e9], total_bytes_range: [1e12, 2e12], runtime_s: 100, num_threads: 1, quality: ['flops-range', 'bytes-range'] },
], { date }, 'function');

const FILES = { ...TRACED, ...heatFiles(), 'box/applications.jsonl': heatFiles()['box/applications.jsonl'] + lines(['2026-04-01T00:00:00', '2026-04-02T00:00:00'].map(crowded)) };

/** The parts that scroll sideways, and the cells whose text is cut. */
const overflowing = (board) => board.page.evaluate(() => [...document.querySelectorAll('html, #pages, .results, #findings, #points, #points :is(th, td, .label)')]
  .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.id || part.className));

browserTest('every column can be read from 1024 to 1920 pixels, and names that differ still do', FILES, async (board) => {
  const fitsAllWidths = async () => {
    for (const width of [1024, 1121, 1280, 1401, 1860, 1920]) {
      await board.page.setViewportSize({ width, height: 800 });
      assert.deepEqual(await overflowing(board), [], `at ${width}`);
    }
  };
  await board.shows('#points', /12,345,678/);
  await fitsAllWidths();
  const inPlot = (await board.drawnTexts()).filter((text) => /…/.test(text));
  for (const names of [inPlot, await board.page.locator('#points .label', { hasText: '…' }).allTextContents()]) {
    assert.equal(new Set(names).size, FUNCTIONS.length, String(names));
    for (const word of ['Damped', 'Jacobi', 'float']) assert.ok(names.some((name) => name.includes(word)), `${word} in ${names}`);
  }
  await board.click('Compare');
  await board.shows('#points', /Whole run/);
  await fitsAllWidths();
});

/** In the page: the controls that Tab would not reach, or that have no name. */
function findUnusable() {
  const controls = [...document.querySelectorAll('body *')].filter((element) =>
    element.checkVisibility() && (element.onclick || element.onchange || element.oninput || element.matches('a, button, input, select, summary')));
  const isReached = (element) => element.tabIndex >= 0 || [...element.querySelectorAll('button')].some((inner) => inner.tabIndex >= 0) ||
    element.matches('tr.details') && element.previousElementSibling.matches('tr.point');
  const hasName = (element) => element.ariaLabel || element.textContent.trim() || element.labels?.[0]?.textContent.trim();
  return controls.filter((element) => !isReached(element) || !hasName(element)).map((element) => element.outerHTML.slice(0, 80));
}

/** In the page: the texts whose contrast with their background is under WCAG's 4.5. */
function findFaint() {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((channel) => channel / 255)
    .map((share) => (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4))
    .reduce((sum, share, i) => sum + share * [0.2126, 0.7152, 0.0722][i], 0);
  const backgroundOf = (element) => {
    const { backgroundColor } = getComputedStyle(element);
    return backgroundColor.startsWith('rgba') ? backgroundOf(element.parentElement) : backgroundColor;
  };
  return [...document.querySelectorAll('body :not(.glyph)')]
    .filter((element) => element.checkVisibility() && [...element.childNodes].some((node) => node.data?.trim()))
    .filter((element) => {
      const [dark, light] = [getComputedStyle(element).color, backgroundOf(element)].map(luminance).sort((a, b) => a - b);
      return (light + 0.05) / (dark + 0.05) < 4.5;
    })
    .map((element) => element.outerHTML.slice(0, 80));
}

browserTest('every control takes the keyboard, and every text can be read in both themes', FILES, async (board) => {
  const { page } = board;
  await page.getByRole('button', { name: 'Settings' }).press('Enter');
  for (const [name, selector, pattern] of [['Paraver', '#bursts', /of 6 bursts/], ['CARM View', '#findings', /could save/], ['Profile', 'h1', /Profile/], ['Benchmark', 'h1', /Benchmark/]]) {
    await page.getByRole('link', { name, exact: true }).press('Enter');
    await board.shows(selector, pattern);
    await page.evaluate(() => document.querySelectorAll('details').forEach((details) => (details.open = true)));
    assert.deepEqual(await page.evaluate(findUnusable), [], name);
    for (const theme of ['Dark theme', 'Light theme']) {
      await page.getByRole('button', { name: theme }).press('Enter');
      assert.deepEqual(await page.evaluate(findFaint), [], `${name}, ${theme}`);
    }
  }
}, { options: WINDOW });
