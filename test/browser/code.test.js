// Functions and loops: their names, source lines and mix, stored and live.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { BOX, lines, point, run } from '../api/records.js';
import { BUILD, eventually, lacksEngine } from '../api/service.js';
import { browserTest } from './dashboard.js';

const NESTED = `${'std::vector<std::pair<long, '.repeat(40)}double${'> >'.repeat(40)}`;
const SCALAR = { f64: 1, scalar: 0.94, vector_256: 0.06, fma: 0.5, loads: 0.75, stores: 0.25 };
const COMPUTE = `void sim::force::Pair<${NESTED}>::compute(${NESTED}&) const`;
const LONG = `${'very_long_'.repeat(60)}name`;
const CODE = {
  ...BOX,
  'box/applications.jsonl': lines([run('md', [
    point(`md_${COMPUTE} loop at pair.cpp:97`, 0.25, 2, 8, { samples: 800, num_regions: 0, mix: SCALAR, code: { function: COMPUTE, loop: 'pair.cpp:97' } }),
    point(`md_${LONG}`, 4, 8, 2, { samples: 200, num_regions: 0, mix: { f64: 1, vector_256: 1 }, code: { function: LONG } }),
  ], {}, 'loop')]),
};

browserTest('long C++ names leave the plot and the table in shape, with mix and remark', CODE, async (board, open) => {
  await board.shows('#points .point', /^Pair<…>::compute\s/);
  await board.hasColumn('Samples', ['800', '200']);
  // The scalar roof of the records is a quarter of AVX2's 64 GFLOP/s.
  await board.shows('#points .details', /^loop at pair.cpp:97\s+100% f64\s+94% scalar, 6% 256-bit\s+50% FMA\s+75% loads, 25% stores\s+94% of FLOPs are scalar; the scalar roof is 16 GFLOP\/s and the AVX2 roof 64\s+100% f64\s+100% 256-bit\s*$/);
  const labels = (await board.drawnTexts()).filter((text) => /compute|very_long/.test(text));
  assert.deepEqual(labels, ['Pair<…>::compute · pair.cpp:97', 'very_long_very_l…ng_very_long_name']);
  await board.hasTooltip(0.25, 2, /^void sim::force::Pair<std::vector.{180,220}loop at pair.cpp:97 .*94% scalar.*the AVX2 roof 64/);
  assert.ok(String((await board.download('CSV table')).bytes).includes(NESTED));
  for (const viewer of [board, await open(undefined, { viewport: { width: 1280, height: 720 } })]) {
    await viewer.shows('#points .point', /compute/);
    assert.ok(await viewer.page.locator('#points').evaluate((table) => table.scrollWidth <= table.clientWidth));
  }
});

const SLOW_START = {
  ...BOX,
  'box/applications.jsonl': lines([run('md', [
    point('md_start', 0.125, 0.1, 4, { time_parts_s: { own: 0.6, kernel: 0.4, off_cpu: 0, waiting: 3 } }),
    point('md_tiny', 16, 16, 2, { quality: ['time-inflated'], overhead_estimate_s: 0.5 }),
    { label: 'md_nap', runtime_s: 1, quality: ['flops-missing', 'bytes-missing'], time_parts_s: { off_cpu: 1 } },
  ])]),
};

browserTest('time that was not work is a limit, and is named in the table and the tooltip', SLOW_START, async (board) => {
  await board.hasColumn('Limit', ['waiting', 'at most FMA', 'off the CPU']);
  await board.shows('#points .details',
    /^time: 75% waiting, 15% own work, 10% in the kernel\s+time: measuring added an estimated 500 ms\s+time: 100% off the CPU\s*$/);
  // Its 3.2 GB would take 0.2 s from DRAM, and 3.4 s would stay.
  await board.hasTooltip(0.125, 0.1, /Duration 4.00 s 75% waiting 15% own work 10% in the kernel .*Limit waiting Headroom 1.11×/);
});

browserTest('a program without regions opens on its functions, from the Profile page', BOX, async (board) => {
  await board.click('Profile');
  await board.page.getByRole('textbox', { name: 'Command' }).fill(`'${join(BUILD, 'test/names')}' 200000000`);
  await board.page.locator('#profile .advanced summary').click();
  await board.page.getByLabel('Machine name').fill('box');
  await board.click('Start profile');
  await board.shows('.state', /Succeeded/i);
  await board.click('Open CARM View');
  await board.shows('#points', /Solver<…>::relax\s[^\n]*(\n[^\n]*){0,24}names.cpp:\d+\s+(time: .*\s+)?100% f32\s+100% scalar/);
  const mode = () => board.page.getByRole('combobox', { name: 'Aggregation' }).first().inputValue();
  assert.equal(await mode(), 'function');
  await board.choose('Aggregation', 'loop');
  await board.shows('#points .details', /loop at names.cpp:1[01]\s+(time: .*\s+)?100% f32/);
  await board.choose('Aggregation', 'global');
  await board.hasColumn('Point', ['names']);
  await board.page.reload();
  await board.hasColumn('Point', ['names']);
}, { skip: lacksEngine });

browserTest('a live run shows its loops as they run', BOX, async (board) => {
  const profile = board.service.profilePaced('loop');
  await board.shows('#roofline h1', /^paced\slive$/);
  // A loop gets a point of its own once it has been sampled enough, however fast this machine is.
  await eventually(async () => {
    profile.stdin.write('sum 8\n');
    assert.match(await board.page.locator('#points').innerText({ timeout: 100 }), /main\s.*loop at paced.c:\d+\s+(time: [^\n]*\s+)?100% f64\s+100% scalar/s);
  });
  await board.shows('#roofline h1', /live$/);
  await board.choose('Aggregation', 'function');
  await board.shows('#points .details', /^paced.c:\d+\s+(time: .*\s+)?100% f64/m);
  profile.stdin.end();
  await board.shows('#roofline h1', /^paced$/);
  await board.shows('#points .point', /^main\s/m);
}, { skip: lacksEngine });

browserTest('templated C++ shows its functions and loops while it runs', BOX, async (board) => {
  const profile = board.service.profile([join(BUILD, 'test/templates')]);
  await board.shows('#points', /evaluate<…>.*templates.cpp:\d+/s);
  await board.choose('Aggregation', 'loop');
  await board.shows('#points .details', /loop at templates.cpp:\d+/);
  await board.shows('#roofline h1', /^templates\slive$/);
  profile.stdin.end();
  await board.shows('#roofline h1', /^templates$/);
}, { skip: lacksEngine });
