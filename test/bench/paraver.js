// Times the Paraver page's sliders on a trace: from a key press to the frame with the new bursts.
//
// Usage: node paraver.js TRACE
import { setTimeout as sleep } from 'node:timers/promises';

import { BOX } from '../api/records.js';
import { Service, writeFiles } from '../api/service.js';
import { launchChromium } from '../browser/chromium.js';
import { addTimer, print } from './dashboard_timing.js';

const MOVES = 15;

/** Runs in the page. The plot is drawn in the same task that takes an answer in. */
function watchNextRedraw() {
  const chart = Chart.getChart(document.querySelector('#bursts canvas'));
  const began = new Promise((resolve) => addEventListener('keydown', ({ timeStamp }) => resolve(timeStamp), { once: true, capture: true }));
  const before = chart.options.scales.x.afterBuildTicks;
  window.redraw = window.shown(() => chart.options.scales.x.afterBuildTicks !== before).then(async (end) => end - (await began));
}

async function timeMoves(page, name, keyOf) {
  const times = [];
  await page.getByRole('slider', { name, exact: true }).focus();
  for (let move = 0; move < MOVES; move++) {
    await sleep(600);
    await page.evaluate(watchNextRedraw);
    await page.keyboard.press(keyOf(move));
    times.push(await page.evaluate(() => window.redraw));
  }
  return times;
}

const [browser, service] = [await launchChromium(), new Service()];
try {
  writeFiles(service.results, BOX);
  await service.start(['--gui-port=0', '--paraver-trace', process.argv[2]]);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(addTimer);
  await page.goto(service.url.href);
  await page.locator('#threads canvas').waitFor({ timeout: 120_000 });
  // Nearly all bursts stay selected, which is the most work. A minimum also asks for a new timeline.
  print('time', await timeMoves(page, 'From', () => 'ArrowRight'));
  print('duration', await timeMoves(page, 'Minimum duration', (move) => (move % 2 ? 'ArrowRight' : 'ArrowLeft')));
} finally {
  await browser.close();
  await service.remove();
}
