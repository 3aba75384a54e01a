// The panel that writes the bursts' metrics beside the trace, as windows for Paraver.

import { counted, machineName } from '../model/format.js';
import { h } from '../ui/dom.js';
import { checkbox } from '../ui/widgets.js';

/** @type {Record<string, [string, string]>} */
const EXPORTS = {
  gflops: ['GFLOP/s', 'Each burst’s performance'],
  ai: ['Intensity', 'Each burst’s FLOPs per byte'],
  ldst_percent: ['Load share', 'Loads as a percentage of each burst’s accesses'],
  roofs: ['Roof above', 'The lowest level of the roof above each burst'],
  roofline_region: ['Region', 'Memory-bound, mixed or compute-bound, under the roof'],
  rel: ['Roof proximity', 'Performance over each level’s roof, in a window for each level'],
};

export class ExportPanel {
  /** The name of the export under way. */
  #writing = '';

  /** @param {import('../ui/shell.js').Shell} shell @param {import('./bursts.js').Bursts} bursts */
  constructor(shell, bursts) {
    this.shell = shell;
    this.bursts = bursts;
  }

  /** @param {string} name */
  async #write(name) {
    const { shell, bursts } = this;
    const { session } = shell;
    this.#writing = name;
    shell.update();
    // A control that has just moved counts, also if the plot has yet to show it.
    await bursts.load();
    const filtered = session.view.bursts?.export_all ? undefined : 1;
    const query = { ...bursts.placing.query, ...bursts.filter, name, filtered, normalize: Number(session.settings.normalize_by_threads) };
    await shell.attempt(session.source.exportTrace(query).then(({ files, warnings }) =>
      shell.say({ text: `Wrote ${counted(files.length, 'window')} for Paraver:`, details: [...files, ...warnings] })));
    this.#writing = '';
    shell.update();
  }

  nodes() {
    const { is_owner } = this.shell.session.about;
    const { placing: { exports, roof }, plot, hidesEveryRoof } = this.bursts;
    const obstacles = hidesEveryRoof ? ['every roof is hidden; click one in the legend to show it'] : new Set(exports.flatMap(({ obstacle }) => obstacle ?? []));
    const isWhole = Boolean(this.shell.session.view.bursts?.export_all);
    const contents = isWhole ? 'every burst' : `the ${counted(plot?.selected ?? 0, 'burst')} shown`;
    const basis = roof ? `, under ${machineName(roof.machine)} (${roof.isa}, ${counted(roof.threads, 'thread')}, ${roof.type})` : '';
    return h('section', { id: 'trace-exports', class: 'card panel fields' },
      h('h3', {}, 'Export to Paraver'),
      h('div', { class: 'pair' }, exports.map(({ name, obstacle }) => {
        const [title, help] = EXPORTS[name];
        const disabled = !is_owner || !!obstacle || !!this.#writing;
        return h('button', { type: 'button', title: obstacle ?? help, disabled, onclick: () => this.#write(name) },
          this.#writing === name ? 'Writing…' : title);
      })),
      is_owner && checkbox('Also the bursts that are not shown', isWhole, (isOn) => this.bursts.change({ export_all: isOn ? 1 : undefined }),
        'Otherwise they export as 0, which Paraver leaves blank'),
      h('p', { class: 'muted' }, is_owner
        ? `Written beside the trace, with ${contents}${basis}.`
        : 'This link is read-only. To export, open the URL that carm gui printed.'),
      [...obstacles].map((obstacle) => h('p', { class: 'obstacle' }, `Unavailable: ${obstacle}.`)));
  }
}
