// The fields of the Benchmark page.

import { KEEP_ARTIFACTS_FIELD, outputFolderField, VERBOSE_FIELD } from './form.js';

const FORMATS = ['table', 'plot', 'jsonl', 'csv'];

/** @type {import('./form.js').Form} */
export const BENCHMARK_FORM = {
  name: 'benchmark',
  title: 'Benchmark',
  help: 'Measure the roofs of the machine that serves this page',
  guide: [
    ['Start with the defaults', 'They measure every ISA of the CPU, on one thread and on all cores. Keep the machine otherwise idle.'],
    ['Match your program', 'A point is judged by the roof of its precision with the nearest thread count, so add the thread counts that you run with.'],
    ['Other tests', 'memory_sweep draws bandwidth against the size of the data. mixed checks the roofs with kernels between them; Settings can show those.'],
    ['Afterwards', 'The new roofs appear in CARM View by themselves.'],
  ],
  basic: (about) => [
    { name: 'test', kind: 'one', label: 'Test', help: 'roofline is arithmetic and memory together', choices: ['roofline', 'arithmetic', 'memory', 'mixed', 'memory_sweep'], initial: 'roofline' },
    { name: 'threads', kind: 'words', label: 'Thread counts', help: 'Separated by spaces or commas; each gets a roof', placeholder: '1 and all cores' },
    { name: 'test-time', label: 'Run time (s)', help: 'The most time for each measurement', placeholder: '0.2' },
    { name: 'name', label: 'Result name', help: 'The machine’s name, and its subfolder of the results', placeholder: 'CPU model and hash' },
    { name: 'rates', kind: 'one', label: 'Rates', help: 'Also measure the latencies and other rates that explain a loop. auto does so in a whole roofline test', choices: ['auto', 'yes', 'no'], initial: 'auto' },
    { name: 'isa', kind: 'some', label: 'ISAs (none: all that the CPU has)', help: 'The instruction sets to measure', choices: about.isas },
    { name: 'data-type', kind: 'some', label: 'Data types', help: 'Each gets a roof', choices: about.data_types, initial: ['f32', 'f64'] },
  ],
  advanced: (about) => ({
    Memory: [
      { name: 'mem-target', kind: 'some', label: 'Memory levels (none: all)', help: 'The levels whose bandwidth is measured', choices: ['L1', 'L2', 'L3', 'L4', 'DRAM'] },
      { name: 'ld-st-ratio', kind: 'words', label: 'Load:store ratios', help: 'Separated by spaces or commas, such as 2:1 1:0', placeholder: '2:1' },
      { name: 'mem-test-sizes', kind: 'words', label: 'Memory sizes', help: 'Data per thread for each level, such as 16KiB 2MiB auto', placeholder: 'auto' },
      { name: 'mem-layouts', kind: 'words', label: 'Memory layouts', help: 'For each level of the machine: single (one array), split (loaded and stored ones apart) or auto', placeholder: 'auto' },
      { name: 'per-thread-buffer-gap', label: 'Gap between buffers', help: 'Padding between the threads’ data', placeholder: '16KiB' },
    ],
    Arithmetic: [
      { name: 'instruction', kind: 'some', label: 'Instructions', help: 'Each gets a compute ceiling', choices: ['add', 'mul', 'div', 'fma'], initial: ['add', 'fma'] },
      { name: 'num-ops', label: 'Operation count', help: 'Operations in one pass of a kernel', placeholder: '32768' },
      { name: 'arith-mem-ratio', label: 'Arithmetic:memory ratio', help: 'For mixed: how the two kinds of instruction interleave', placeholder: '2:3' },
      { name: 'ai-range', kind: 'words', label: 'Intensity range', help: 'For mixed: the least and the most FLOP/byte', placeholder: '0.0625 32' },
      { name: 'ai-points', label: 'Intensity points', help: 'For mixed: how many intensities', placeholder: '10' },
    ],
    Hardware: [
      { name: 'topology-config', label: 'Topology file', help: 'A TOML file of CPUs and caches, on the server', placeholder: 'detected' },
      { name: 'emit-config', label: 'Write a topology file', help: 'Only write this machine’s TOML file there, and measure nothing', placeholder: 'no' },
      { name: 'vector-length', label: 'Vector length (bytes)', help: 'Of an SVE or RVV register', placeholder: 'the CPU’s' },
      { name: 'vector-lmul', kind: 'one', label: 'RISC-V grouping', help: 'RVV registers for each operand', choices: ['1', '2', '4', '8'], initial: '1' },
      { name: 'frequency', label: 'Frequency', help: 'For the figures per cycle, such as 2.4GHz', placeholder: 'measured' },
      { name: 'set-frequency', kind: 'switch', label: 'Set the frequency', help: 'Hold the CPUs at it meanwhile; needs root' },
      { name: 'interleaved', kind: 'switch', label: 'Interleaved affinity', help: 'The topology file’s cores alternate between NUMA nodes' },
    ],
    'Compiler and simulator': [
      { name: 'compiler', label: 'Compiler', help: 'It may be a cross-compiler', placeholder: 'gcc' },
      { name: 'sim-cmd', label: 'Simulator', help: 'Runs the kernels, such as qemu-riscv64 {binary}', placeholder: 'none' },
    ],
    Output: [
      { name: 'output-fmt', kind: 'some', label: 'Output formats', help: 'The dashboard reads jsonl', choices: FORMATS, initial: FORMATS },
      outputFolderField(about),
      { name: 'dry-run', kind: 'switch', label: 'Dry run', help: 'Only generate the code, and list the measurements' },
      VERBOSE_FIELD,
      KEEP_ARTIFACTS_FIELD,
    ],
  }),
};
