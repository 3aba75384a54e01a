// A page that starts carm benchmark or carm profile, and follows it.

import { HOME_PAGE } from '../model/view.js';
import { h, inputOf, part, render, sleep } from '../ui/dom.js';
import { checkbox, chips, field, icon, select } from '../ui/widgets.js';
import { orderOf } from './form.js';

/** @import { Field, Form, Value, Values } from './form.js' */

const POLL_MS = 300;
const OUTPUT_KEPT = 256 * 1024; // characters

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

/** Nothing while a running job has not said how much there is to do. @param {string} state @param {number} completed @param {number} total */
function shareDone(state, completed, total) {
  if (state === 'succeeded') return 1;
  if (total) return completed / total;
  return state === 'running' ? undefined : 0;
}

export class JobPage {
  element = document.createElement('div');
  /** @type {Values} */
  #values = {};
  /** @type {Job | undefined} */
  #job;
  #output = '';
  #refusal = '';
  #isFollowing = false;
  /** The revision at which carmd was last asked; a restart changes it. */
  #askedAt = '';

  /** @param {import('../ui/shell.js').Shell} shell @param {Form} form */
  constructor(shell, form) {
    this.shell = shell;
    this.session = shell.session;
    this.form = form;
    this.name = form.name;
    this.title = form.title;
    this.help = form.help;
    this.basic = form.basic(this.session.about);
    this.advanced = form.advanced(this.session.about);
    this.element.className = 'with-sidebar job-page';
    this.element.id = form.name;
  }

  update() {
    const { about, revision } = this.session;
    if (about.is_owner && revision !== this.#askedAt) this.#follow();
    const log = this.element.querySelector('.output');
    const isAtEnd = !log || log.scrollTop + log.clientHeight >= log.scrollHeight - 20;
    render(this.element, [
      h('div', { class: 'job' }, this.#formNodes(), this.#job && this.#statusNodes(this.#job)),
      h('aside', { class: 'sidebar guide', 'aria-label': 'Guide' },
        this.form.guide.map(([heading, text]) => h('section', {}, h('h3', {}, heading), h('p', {}, text)))),
    ]);
    if (isAtEnd) this.element.querySelector('.output')?.scrollTo(0, Number.MAX_SAFE_INTEGER);
  }

  /** @param {Job} job */
  #take(job) {
    const earlier = job.id === this.#job?.id ? this.#output : '';
    this.#output = (earlier + (job.output_was_cut ? '\n[earlier output was dropped]\n' : '') + job.output).slice(-OUTPUT_KEPT);
    this.#job = job.id ? job : undefined;
  }

  async #follow() {
    this.#askedAt = this.session.revision;
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    do {
      const known = this.#job;
      // The session reports a lost connection.
      const job = await this.session.source.job({ kind: this.name, id: known?.id, offset: known?.next_offset }).catch(() => undefined);
      if (job && known === this.#job) this.#take(job);
      this.update();
      if (this.#job?.state === 'running') await sleep(POLL_MS);
    } while (this.#job?.state === 'running');
    this.#isFollowing = false;
  }

  async #start() {
    const fields = [...this.basic, ...Object.values(this.advanced).flat()];
    try {
      this.#take(await this.session.source.startJob(this.name, orderOf(fields, this.#values)));
      this.#refusal = '';
    } catch (error) {
      this.#refusal = `Not started: ${/** @type {Error} */ (error).message}.`;
    }
    this.#follow();
    this.update();
    part(this.element, this.#refusal ? '.refusal' : '.status').scrollIntoView({ block: 'nearest' });
  }

  /** @param {Field} description */
  #fieldNodes({ name, kind, label, help, choices = [], initial, placeholder, appliesTo }) {
    if (appliesTo && !appliesTo(this.#values)) return false;
    const value = this.#values[name] ?? initial;
    const options = choices.map((choice) => [choice]);
    /** @param {Value} next */
    const set = (next) => {
      this.#values[name] = next;
      this.update();
    };
    if (kind === 'switch') return checkbox(label, Boolean(value), set, help);
    if (kind === 'one') return field(label, help, select(label, String(value), options, set));
    // An empty list means the command's default, so that is what it shows.
    if (kind === 'some') return chips(label, help, options, Array.isArray(value) ? value : [], (next) => set(next.length ? next : initial ?? []));
    const oninput = (/** @type {Event} */ event) => set(inputOf(event).value);
    return field(label, help, h('input', {
      type: 'text', name, value, placeholder, oninput, required: name === 'command', spellcheck: 'false', autocapitalize: 'off',
    }));
  }

  #formNodes() {
    const { is_owner } = this.session.about;
    /** @param {Field[]} fields */
    const grid = (fields) => h('div', { class: 'field-grid' }, fields.map((description) => this.#fieldNodes(description)));
    /** @param {Event} event */
    const onsubmit = (event) => [event.preventDefault(), this.#start()];
    return h('form', { class: 'card', onsubmit },
      h('div', {}, h('h1', {}, this.title), h('p', { class: 'muted' }, `${this.help}.`)),
      grid(this.basic),
      h('details', { class: 'advanced' },
        h('summary', {}, icon('chevron'), 'Advanced settings'),
        Object.entries(this.advanced).map(([title, fields]) => h('section', {}, h('h3', {}, title), grid(fields)))),
      h('footer', {},
        h('button', { type: 'submit', class: 'primary', disabled: !is_owner || this.#job?.state === 'running' }, `Start ${this.name}`),
        !is_owner && h('p', { class: 'muted' }, 'This link is read-only. To run anything, open the URL that carm gui printed.'),
        !!this.#refusal && h('p', { class: 'refusal', role: 'alert' }, this.#refusal)));
  }

  /** @param {Job} job */
  #statusNodes({ state, exit_status, elapsed_s, stage, completed, total, command }) {
    const isRunning = state === 'running';
    const facts = [
      state === 'failed' && `exit status ${exit_status}`,
      state !== 'succeeded' && stage && `stage: ${stage}`,
      total > 0 && `${completed} of ${total} measurements`,
      `${clock(elapsed_s)} elapsed`,
    ];
    const share = shareDone(state, completed, total);
    const cancel = () => this.shell.attempt(this.session.source.cancelJob(this.name));
    return h('section', { class: `card status ${state}` },
      h('header', {},
        h('span', { class: 'tag state', role: 'status' }, state),
        h('p', { class: 'facts' }, facts.filter(Boolean).join(' · ')),
        (isRunning ? this.session.live.length > 0 : state === 'succeeded') &&
          h('a', { class: 'button', href: this.shell.linkTo(HOME_PAGE) }, 'Open CARM View'),
        isRunning && h('button', { type: 'button', onclick: cancel }, 'Cancel')),
      h('div', { class: share === undefined ? 'bar endless' : 'bar', role: 'progressbar', 'aria-label': 'Progress', 'aria-valuenow': share && Math.round(share * 100) },
        h('span', { style: { width: `${(share ?? 0.3) * 100}%` } })),
      h('code', { class: 'command' }, command),
      h('pre', { class: 'output', tabindex: 0, 'aria-label': 'Output' }, this.#output));
  }
}
