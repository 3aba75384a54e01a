// The panel that writes the bursts' metrics beside the trace, as windows for Paraver.

import { counted } from '../model/format.js';
import { h } from '../ui/dom.js';

/** @type {Record<string, [string, string]>} */
const EXPORTS = {
  gflops: ['GFLOP/s', 'Each burst’s performance'],
  ai: ['Intensity', 'Each burst’s FLOPs per byte'],
  ldst_percent: ['Load share', 'Loads as a percentage of each burst’s accesses'],
  roofs: ['Roof above', 'The lowest level of the first roof above each burst'],
  roofline_region: ['Region', 'Memory-bound, mixed or compute-bound, under the first roof'],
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
    const { source, settings } = shell.session;
    const query = { ...bursts.placing.query, name, semantic: bursts.controls.semantic, normalize: Number(settings.normalize_by_threads) };
    this.#writing = name;
    shell.update();
    await shell.attempt(source.exportTrace(query).then(({ files, warnings }) =>
      shell.say({ text: `Wrote ${counted(files.length, 'window')} for Paraver:`, details: [...files, ...warnings] })));
    this.#writing = '';
    shell.update();
  }

  nodes() {
    const { is_owner } = this.shell.session.about;
    const { exports } = this.bursts.placing;
    const obstacles = new Set(exports.flatMap(({ obstacle }) => obstacle ?? []));
    return h('section', { id: 'trace-exports', class: 'card panel fields' },
      h('h3', {}, 'Export to Paraver'),
      h('div', { class: 'pair' }, exports.map(({ name, obstacle }) => {
        const [title, help] = EXPORTS[name];
        const disabled = !is_owner || !!obstacle || !!this.#writing;
        return h('button', { type: 'button', title: obstacle ?? help, disabled, onclick: () => this.#write(name) },
          this.#writing === name ? 'Writing…' : title);
      })),
      h('p', { class: 'muted' }, is_owner
        ? 'Written beside the trace, with every burst, whatever the sliders say.'
        : 'This link is read-only. To export, open the URL that carm gui printed.'),
      [...obstacles].map((obstacle) => h('p', { class: 'obstacle' }, `Unavailable: ${obstacle}.`)));
  }
}
