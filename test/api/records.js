// Result files with round numbers, from which the tests work out what to expect.

export const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

const key = (fields) => ({ isa: 'x86_avx2', data_type: 'f64', num_threads: 1, timestamp: '2026-01-01T00:00:00', ...fields });

export const peak = (operation, gflops, fields) => key({ type: 'arithmetic', operation, performance_gops: gflops, ...fields });

export const bandwidth = (level, gbps, fields) =>
  key({ type: 'memory', cache_level: level, load_store_ratio: '2:1', bandwidth_gbps: gbps, ...fields });

/** FMA 64 and add 32 GFLOP/s; L1 256, L2 128, L3 64 and DRAM 16 GB/s; all times `scale`. */
export const roof = (scale = 1, fields = {}) => [
  peak('fma', 64 * scale, fields),
  peak('add', 32 * scale, fields),
  ...Object.entries({ L1: 256, L2: 128, L3: 64, DRAM: 16 }).map(([level, gbps]) => bandwidth(level, gbps * scale, fields)),
];

export const sweep = (step, bytes, level, gbps) =>
  bandwidth(level, gbps, { memory_level_name: `sweep0${step}`, size_per_thread_bytes: bytes });

export const mixed = key({
  type: 'mixed', operation: 'fma', cache_level: 'L2', load_store_ratio: '2:1',
  points: [{ name: 'low', arithmetic_intensity: 0.125, performance_gops: 14 }, { name: 'high', arithmetic_intensity: 8, performance_gops: 48 }],
});

export function point(label, intensity, gflops, seconds = 1, fields = {}) {
  const flops = gflops * 1e9 * seconds;
  return {
    label, total_flops: flops, total_bytes: flops / intensity, runtime_s: seconds,
    num_ranks: 1, num_threads: 1, num_regions: 1, quality: [], ...fields,
  };
}

export const run = (name, points, metadata = {}, aggregation = 'region_merged') => ({
  format_version: '3.0',
  aggregation,
  metadata: { name, date: '2026-02-01T10:00:00', command: `./${name}`, method: 'exact', total_threads: 1, ...metadata },
  points,
});

/** stream is 2x below DRAM, solve 4x below FMA, and blur is served by L2 but for a fifth. */
export const APP = run('app', [
  point('app_stream', 0.125, 1, 6, { num_regions: 30 }),
  point('app_solve', 16, 16, 3, { num_regions: 200, quality: ['time-inflated'] }),
  point('app_blur', 0.25, 8, 1, {
    optional_fractions: { 'cache-residency': { l1: 0.2, l2: 0.8, l3: 0, dram: 0 }, 'cache-line-utilization': { value: 0.5 } },
  }),
]);

export const BOX = {
  'box/benchmarks.jsonl': lines([
    ...roof(), ...roof(4, { num_threads: 4 }), ...roof(0.25, { isa: 'x86' }), ...roof(2, { data_type: 'f32' }),
    bandwidth('DRAM', 20, { load_store_ratio: '1:0' }),
    sweep(0, 16384, 'L1', 250), sweep(1, 262144, 'L2', 120), sweep(2, 2 ** 28, 'DRAM', 15), mixed,
  ]),
  'box/applications.jsonl': lines([APP]),
};

export const HEAT_ID = '00000000000000aa';

/**
 * 2 ranks of 2 threads, numbered k = 0 to 3. Each runs `halo` (1 GFLOP, 8 GB, 1 s) and then
 * `sweep` (8 GFLOP, 16 GB, k + 1 seconds).
 */
export function heatFiles() {
  const events = ['flops', 'bytes_loaded', 'bytes_stored'].map((role) => ({ name: role, role, weight: 1, pass: 0 }));
  const row = (thread, region, counts, from, seconds) => ({
    type: 'row', kind: 'region', region, thread, thread_serial: thread, outermost: true, calls: 1, counts,
    first_ns: (100 + from) * 1e9, last_ns: (100 + from + seconds) * 1e9, time_ns: seconds * 1e9,
  });
  const rows = [0, 1].flatMap((rank) => [
    { type: 'process', id: `${rank + 1}`, pass: 0, rank, host: 'node', start_ns: 99e9, events },
    ...[0, 1].flatMap((thread) => [row(thread, 'halo', [1e9, 4e9, 4e9], 0, 1), row(thread, 'sweep', [8e9, 12e9, 4e9], 1, 2 * rank + thread + 1)]),
  ]);
  const record = run('heat', [point('heat', 0.375, 7.2, 5, { num_threads: 4 })], { run_id: HEAT_ID, date: '2026-03-01T10:00:00' }, 'global');
  return {
    ...BOX,
    'box/applications.jsonl': lines([APP, record]),
    [`box/runs/${HEAT_ID}.jsonl`]: lines([{ type: 'run', version: 1, passes: 1 }, ...rows]),
  };
}

/** A dense, repeatable cloud within [1/8, 2] x [1, 16], and one point well outside it, but not extreme. */
export function cloud(size) {
  const spread = (i, step) => 16 ** ((i * step) % 1);
  const points = Array.from({ length: size - 3 }, (_, i) => point(`p${i}`, spread(i, 0.754877666) / 8, spread(i, 0.569840291), 0.002));
  const strays = [point('outlier', 8, 0.25, 0.001), point('far', 32, 32, 0.001), point('near', 1 / 64, 1 / 16, 0.001)];
  return run('cloud', [...points, ...strays]);
}

/** Its bytes are bounded within a factor of 8, and the second point's FLOPs within a factor of 2 as well. */
export const BOUNDED = run('bounded', [
  { label: 'bounded_triad', total_flops: 2e9, total_bytes_range: [2e9, 16e9], runtime_s: 2, num_threads: 1, quality: ['bytes-range'] },
  { label: 'bounded_wide', total_flops_range: [8e9, 16e9], total_bytes_range: [1e9, 2e9], runtime_s: 1, num_threads: 1, quality: ['flops-range', 'bytes-range'] },
]);
