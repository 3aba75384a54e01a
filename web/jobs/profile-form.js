// The fields of the Profile page.

import { KEEP_ARTIFACTS_FIELD, outputFolderField, VERBOSE_FIELD } from './form.js';

/** @type {import('./form.js').Form} */
export const PROFILE_FORM = {
  name: 'profile',
  title: 'Profile',
  help: 'Run a program on the machine that serves this page, and plot it',
  guide: [
    ['The command', 'Quotes and ~ work as in a shell, but no shell runs it: there are no pipes, redirections or variables. It may start with mpirun, or with env NAME=value.'],
    ['Functions and loops', 'Any program will do, unchanged. One without regions opens on its functions; choose loop for its loops. Built with -g, they get source lines.'],
    ['Regions', 'Mark the code with carm.h or with PAPI’s high-level calls, and choose region_merged for a point each.'],
    ['Backends', 'auto takes the best that works here. papi reads hardware counters by region, and perf for the whole command. dbi counts exactly, without counters. clock only times.'],
    ['Meanwhile', 'CARM View shows the points while the program runs.'],
  ],
  basic: (about) => [
    { name: 'command', label: 'Command', help: `The program and its arguments. It starts in ${about.working_dir}`, placeholder: './app --size 1000', isApart: true },
    { name: 'backend', kind: 'one', label: 'Backend', help: 'What counts the FLOPs and bytes', choices: ['auto', 'papi', 'perf', 'dbi', 'clock'], initial: 'auto' },
    { name: 'aggregation', kind: 'one', label: 'Aggregation', help: 'What one point stands for. CARM View can change it later', choices: about.recorded_aggregations, initial: about.aggregations[0] },
    { name: 'data-type', kind: 'one', label: 'Data type', help: 'The program’s; it narrows the hardware events', choices: ['any', ...about.data_types], initial: 'any' },
    { name: 'isa', kind: 'some', label: 'ISAs (none: any)', help: 'The program’s; they narrow the hardware events', choices: about.isas },
  ],
  advanced: (about) => ({
    Measurement: [
      { name: 'metrics', kind: 'some', label: 'Optional metrics', help: 'With cache residency, a point’s limit is a level, not a bound', choices: about.metrics },
      { name: 'perf-interval', label: 'Interval (ms)', help: 'A point for each interval of this length', placeholder: 'the whole run', appliesTo: ({ backend }) => backend === 'perf' },
      { name: 'region-scope', kind: 'one', label: 'Region scope', help: 'team: a region holds the work that it hands to other threads. thread: only its own thread’s, as in PAPI', choices: ['team', 'thread'], initial: 'team' },
      { name: 'ignore-regions', kind: 'switch', label: 'Ignore regions', help: 'Measure the whole program, even if it has regions' },
      { name: 'start-after', label: 'Start after (s)', help: 'Run natively for that long, and only then measure', placeholder: '0' },
      { name: 'duration', label: 'Duration (s)', help: 'Measure for that long, and then run natively', placeholder: 'until the end' },
      { name: 'merge-runs', kind: 'switch', label: 'Merge runs', help: 'Run it once for each set of counters; under dbi, once more for native times' },
    ],
    Output: [
      { name: 'app-name', label: 'Application name', help: 'The start of each label', placeholder: 'from the command' },
      { name: 'machine-name', label: 'Machine name', help: 'The subfolder of the results', placeholder: 'CPU model and hash' },
      outputFolderField(about),
      { name: 'collector', label: 'Collector', help: 'The endpoint of another carmd to report to', placeholder: 'this one' },
      VERBOSE_FIELD,
      KEEP_ARTIFACTS_FIELD,
    ],
  }),
};
