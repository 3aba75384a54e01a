// A card's list of runs. carmd does the searching, as there may be thousands.

import { count, machineName, runDate, runName } from '../model/format.js';
import { withoutRunState } from '../model/run-state.js';
import { userConfirms } from './confirm.js';
import { h, inputOf } from './dom.js';
import { iconButton } from './widgets.js';

const RUNS_LISTED = 30;

export class RunPicker {
  #search = '';
  #asked = '';
  /** @type {{runs: Run[], total: number, machine?: string}} */
  #found = { runs: [], total: 0 };

  /** @param {import('./shell.js').Shell} shell */
  constructor(shell) {
    this.shell = shell;
  }

  /** @param {string} machine */
  async #refresh(machine) {
    const { source, revision } = this.shell.session;
    const question = JSON.stringify([machine, this.#search, revision]);
    if (question === this.#asked) return;
    this.#asked = question;
    // The session reports a lost connection, and its next revision asks again.
    const found = await source.runs({ machine, search: this.#search, limit: RUNS_LISTED }).catch(() => undefined);
    if (!found || question !== this.#asked) return;
    this.#found = { ...found, machine };
    this.shell.update();
  }

  /** @param {Run} run @param {string} machine */
  async #remove(run, machine) {
    const { session } = this.shell;
    const lines = [
      `${run.command} · ${runDate(run)} · ${machineName(machine)}`,
      'Its points, raw rows and timeline are deleted from the results folder. This cannot be undone.',
    ];
    if (!(await userConfirms({ title: `Remove ${runName(run)}?`, lines, action: 'Remove' }))) return;
    // The view lets go of it first, so that no load asks for a run that is gone.
    const cards = session.view.cards.map((card) => {
      const others = card.runs?.filter((id) => id !== run.id);
      return card.runs?.includes(run.id) ? { ...card, runs: others?.length ? others : undefined } : card;
    });
    await session.changeView({ cards });
    await session.source.removeRun(machine, run.id);
    await session.poll();
    this.shell.say({ text: `Removed ${runName(run)} of ${runDate(run)}.` });
  }

  /** @param {Layer} layer @param {number} index */
  nodes({ machine, card, runs }, index) {
    const { session } = this.shell;
    if (this.#found.machine !== undefined && this.#found.machine !== machine.name) this.#search = '';
    this.#refresh(machine.name);
    const found = this.#found.machine === machine.name ? this.#found : { runs: [], total: 0 };
    const shown = runs.map(({ run }) => run);
    const listed = [...session.live.filter((run) => run.machine === machine.name), ...found.runs];
    const rows = [...shown.filter(({ id }) => !listed.some((run) => run.id === id)), ...listed];
    const ids = session.view.cards[index]?.runs ?? shown.map(({ id }) => id);
    /** @param {string[] | undefined} next */
    const choose = (next) => session.changeCard(index, { runs: next, machine: next ? machine.name : card.machine });
    /** @param {Run} run */
    const open = ({ id }) => session.changeView(withoutRunState({
      cards: session.view.cards.map((one, i) => (i === index ? { ...one, machine: machine.name, runs: [id] } : one)),
    }));

    return h('fieldset', { class: 'field runs' },
      h('legend', { title: 'The profiled runs of this machine to plot under this roof' },
        'Applications',
        index === 0 && (card.runs
          ? h('button', { type: 'button', class: 'link', onclick: () => choose(undefined) }, 'follow the newest')
          : h('span', { class: 'muted' }, 'following the newest'))),
      machine.run_count > 0 && h('input', {
        type: 'search',
        placeholder: `Search ${count(machine.run_count)} ${machine.run_count === 1 ? 'run' : 'runs'}`,
        'aria-label': 'Search runs',
        value: this.#search,
        oninput: (/** @type {Event} */ event) => {
          this.#search = inputOf(event).value;
          this.#refresh(machine.name);
        },
      }),
      h('div', { class: 'run-list' },
        rows.map((run) => h('div', { class: 'run' },
          h('input', {
            type: 'checkbox',
            checked: ids.includes(run.id),
            'aria-label': `Plot ${runName(run)} ${runDate(run)}`,
            title: 'Plot it beside the others',
            onchange: () => choose(ids.includes(run.id) ? ids.filter((id) => id !== run.id) : [...ids, run.id]),
          }),
          h('button', { type: 'button', class: 'show', title: `Plot only this run\n${run.command}`, onclick: () => open(run) },
            h('b', {}, runName(run), run.live && h('span', { class: 'tag live' }, 'live'),
              run.incomplete && h('span', { class: 'tag caution' }, 'incomplete')),
            h('small', {}, `${runDate(run).slice(0, 16)} · ${run.aggregation}`)),
          session.about.is_owner && !run.live && iconButton('bin', `Remove ${runName(run)} ${runDate(run)}`, {
            class: 'quiet bare remove',
            onclick: () => this.shell.attempt(this.#remove(run, machine.name)),
          }))),
        !rows.length && h('p', { class: 'muted' }, machine.run_count ? 'No run matches.' : 'None yet. Run carm profile.'),
        found.total > found.runs.length &&
          h('p', { class: 'muted' }, `${count(found.total - found.runs.length)} more; search to find them.`)));
  }
}
