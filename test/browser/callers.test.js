// The callers and the source beside the plot, the time in MPI and OpenMP, and the roofline of instructions.
import assert from 'node:assert/strict';

import { codeFiles, hybridFiles, MARKUP_LINE, writeSource } from '../api/code-runs.js';
import { browserTest } from './dashboard.js';

const SOURCE = writeSource();

browserTest('a point opens its callers and its source, which the address keeps', codeFiles(SOURCE), async (board) => {
  await board.select('dot');
  await board.click('Callers');
  await board.shows('#code', /3.00 s, 6.00 GFLOP and 24.0 GB[^]*step\s+sim.c:21\s+2.00 s\s+66.7%\s+main\s+sim.c:40[^]*check\s+sim.c:30\s+1.00 s\s+33.3%/);
  await board.select('solve');
  await board.click('Source');
  await board.shows('#code .hottest', /^75.0%\s+5\s+x\[i\]/);
  await board.page.reload();
  await board.shows('#code .loop', /6.00 s, 12.0 GFLOP and 48.0 GB/);
  assert.equal((await board.page.locator('#code .hottest .text').textContent()).trim(), MARKUP_LINE);
  for (const width of [1024, 1920]) {
    await board.page.setViewportSize({ width, height: 800 });
    const [plot, code] = await Promise.all(['#roofline', '#code'].map((id) => board.page.locator(id).boundingBox()));
    assert.ok(plot.width > 300 && code.x >= plot.x + plot.width && code.y === plot.y && code.x + code.width <= width, `at ${width}`);
  }
  await board.page.getByRole('button', { name: 'Findings', exact: true }).press('Enter');
  await board.shows('#findings:focus', /^Selected point/);
  await board.select('(other)');
  await board.click('Libraries');
  await board.shows('#code table', /libc.so.6\s+1.00 s\s+0 FLOP\s+8.00 GB/);
});

browserTest('callers lead to their inclusive points, and a read-only link lacks the source', codeFiles(SOURCE), async (board, open) => {
  await board.choose('Aggregation', 'inclusive');
  await board.hasColumn('Time', ['10.0 s', '8.00 s', '6.00 s', '3.00 s', '1.00 s', '1.00 s']);
  await board.select('step');
  await board.click('Callers');
  await board.shows('#code', /apportioned/);
  await board.page.getByRole('table', { name: 'Callees' }).getByRole('button', { name: 'solve' }).click();
  await board.shows('#code h2', /^solve$/);
  await board.click('Source');
  await board.shows('#code .hottest', /x\[i\]/);
  const reader = await open(board.page.url());
  await reader.shows('#code', /read-only link does not show the source[^]*75.0%\s+5\s+n\/a/);
});

browserTest('a run without FLOPs opens on the roofline of instructions', codeFiles(SOURCE, { hasFlops: false }), async (board) => {
  await board.hasColumn('Ginstr/s', ['5.00', '4.00', '4.00']);
  await board.hasTooltip(0.625, 5, /^solve .*0.625 instr\/B Performance 5.00 Ginstr\/s .*Limit at most instructions Headroom 1.60×/);
  assert.ok((await board.drawnTexts()).some((text) => /^Instructions\s+8.00 Ginstr\/s$/.test(text)));
  await board.choose('Roofline of', 'flops');
  await board.hasColumn('GFLOP/s', ['0', '0', '0']);
  await board.page.goBack();
  await board.hasColumn('Instr/B', ['0.625', '0.500', '0.500']);
});

browserTest('the first view of a job has its time in MPI and OpenMP', hybridFiles(), async (board) => {
  await board.shows('[aria-label="Time in MPI"]', /1.50 s is waiting for the slowest rank, which is 1 on node1[^]*83.3%[^]*MPI_Allreduce\s+2.50 s\s+4.00 s\s+0/);
  await board.shows('[aria-label="Time in OpenMP"]', /Rank 0 on node0\s+2 threads\s+Work\s+4.50 s\s+In barriers\s+1.00 s/);
});
