// Takes the figures that test/bench/dashboard reports.
import { setTimeout as sleep } from 'node:timers/promises';

import { openWhole, writeLargeRuns } from '../api/large-runs.js';
import { BOX, cloud, lines, point, run } from '../api/records.js';
import { Service, writeFiles } from '../api/service.js';
import { launchChromium } from '../browser/chromium.js';
import { addTimer, print } from './dashboard_timing.js';

const ROUNDS = Number(process.env.ROUNDS);
const browser = await launchChromium();

async function rounds(measure) {
  const values = [];
  for (let round = 0; round < ROUNDS; round++) values.push(await measure(round));
  return values;
}

async function withService(runs, use) {
  const service = new Service();
  writeFiles(service.results, { ...BOX, 'box/applications.jsonl': lines(runs) });
  try {
    const before = performance.now();
    await service.start();
    await use(service, performance.now() - before);
  } finally {
    await service.remove();
  }
}

function watchRoofline() {
  window.roofline = () => window.Chart?.getChart(document.querySelector('#roofline canvas') ?? '');
  window.firstPlot = window.shown(() => window.roofline() && document.querySelector('#points .point'));
}

async function open(service) {
  // Lets the browser finish starting, or closing the last tab.
  await sleep(1000);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(addTimer);
  await page.addInitScript(watchRoofline);
  await page.goto(service.url.href);
  return { page, firstPlot: await page.evaluate(() => window.firstPlot) };
}

function firstPlots(service) {
  return rounds(async () => {
    const { page, firstPlot } = await open(service);
    await page.close();
    return firstPlot;
  });
}

/** From the browser's stamp on the input event, until each of the page's `readings` has changed. */
async function reactions(page, event, readings, act) {
  await page.evaluate(([event, readings]) => {
    const read = {
      tooltip: () => document.querySelector('.tooltip:not([hidden])')?.textContent,
      range: () => window.roofline().scales.x.min,
      bins: () => document.querySelector('.notes').textContent,
    };
    const began = new Promise((resolve) => addEventListener(event, ({ timeStamp }) => resolve(timeStamp), { once: true, capture: true }));
    window.reactions = Promise.all(readings.map(async (name) => {
      const before = read[name]();
      return (await window.shown(() => read[name]() !== before)) - (await began);
    }));
  }, [event, readings]);
  await act();
  return page.evaluate(() => window.reactions);
}

const points = (name) => Array.from({ length: 6 }, (_, i) => point(`${name}_region${i}`, 2 ** i / 16, i + 1));
const many = Array.from({ length: 10_000 }, (_, i) => run(`app${i}`, points(`app${i}`)));

await withService(many, async (service, startMs) => {
  print('start', [startMs]);
  print('first_plot', await firstPlots(service));
  const { page } = await open(service);
  const profile = service.profilePaced();
  await page.locator('h1 .live').waitFor();
  print('live', await rounds(async (round) => {
    await sleep(Math.random() * 500);
    const before = performance.now();
    profile.stdin.write('work 1\n');
    await page.evaluate((calls) => window.shown(() => document.querySelector('.point td:nth-child(4)')?.textContent === calls), String(round + 1));
    return performance.now() - before;
  }));
  await page.close();
});

await withService([cloud(100_000)], async (service) => {
  print('marks', [(await service.newestPoints('box')).points.length]);
  print('large_plot', await firstPlots(service));
  const { page } = await open(service);
  const box = await page.locator('#roofline canvas').first().boundingBox();
  const [x, y] = await page.evaluate(() => [window.roofline().scales.x.getPixelForValue(0.5), window.roofline().scales.y.getPixelForValue(4)]);
  const hover = (round) => reactions(page, 'pointermove', ['tooltip'], () => page.mouse.move(box.x + x + 8 * (round % 5), box.y + y));
  print('hover', (await rounds(hover)).flat());
  // Each round goes from the whole cloud, where there is most to draw, to a part of it.
  const zooms = await rounds(async (round) => {
    await page.goto(`${page.url().split('#')[0]}#zoom=0.125,2,1,${16 + round}`);
    await sleep(1000);
    return reactions(page, 'wheel', ['range', 'bins'], () => page.mouse.wheel(0, -100));
  });
  print('zoom', zooms.map(([redrawn]) => redrawn));
  print('detail', zooms.map(([, detailed]) => detailed));
});

await browser.close();

await withService([], async (service) => {
  for (const id of writeLargeRuns(service, 500)) await openWhole(service, id);
  print('memory', [service.memoryBytes('VmHWM') / 1e6]);
});
