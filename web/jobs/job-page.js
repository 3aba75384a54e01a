// A page that starts carm benchmark or carm profile, and follows it.

import { HOME_PAGE } from '../model/view.js';
import { h, inputOf, render, sleep } from '../ui/dom.js';
import { checkbox, chips, field, icon, select } from '../ui/widgets.js';
import { optionOf, orderOf, problemOf } from './form.js';
import { Terminal } from './terminal.js';

/** @import { Field, Form, Value, Values } from './form.js' */

const POLL_MS = 300;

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
  #terminal = new Terminal();
  /** Of a job that the user has replaced, and that carmd may still tell of. @type {string | undefined} */
  #formerId;
  #refusal = '';
  #isStarting = false;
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
    if (job.id !== this.#job?.id) this.#terminal = new Terminal();
    if (job.output_was_cut) this.#terminal.write('\n[earlier output was dropped]\n');
    this.#terminal.write(job.output ?? '');
    this.#job = job.id && job.id !== this.#formerId ? job : undefined;
  }

  async #follow() {
    this.#askedAt = this.session.revision;
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    do {
      const known = this.#job;
      // The session reports a lost connection.
      const job = await this.session.source.job({ kind: this.name, id: known?.id, offset: known?.next_offset }).catch(() => undefined);
      // The link to its run must lead to one that the session knows.
      if (job?.run) await this.session.poll();
      if (job && known === this.#job) this.#take(job);
      this.update();
      if (this.#job?.state === 'running') await sleep(POLL_MS);
    } while (this.#job?.state === 'running');
    this.#isFollowing = false;
  }

  /** Whatever comes of it, the last job and the last refusal are history. */
  async #start() {
    const fields = [...this.basic, ...Object.values(this.advanced).flat()];
    this.#formerId = this.#job?.id ?? this.#formerId;
    this.#job = undefined;
    this.#refusal = fields.map((one) => problemOf(one, this.#values)).find(Boolean) ?? '';
    if (!this.#refusal) {
      this.#isStarting = true;
      this.update();
      await this.session.source.startJob(this.name, { ...orderOf(fields, this.#values), terminal: true })
        .then((job) => this.#take(job), (error) => (this.#refusal = error.message));
      this.#isStarting = false;
    }
    this.#follow();
    this.update();
    this.element.querySelector('.refusal, .status')?.scrollIntoView({ block: 'nearest' });
  }

  /** @param {Field} description */
  #fieldNodes(description) {
    const { name, kind, label, help, choices = [], initial, placeholder } = description;
    const value = this.#values[name] ?? initial;
    const options = choices.map((choice) => [choice]);
    /** @param {Value} next */
    const set = (next) => {
      this.#values[name] = next;
      this.#refusal = '';
      this.update();
    };
    if (kind === 'switch') return checkbox(label, Boolean(value), set, help);
    if (kind === 'one') return field(label, help, select(label, String(value), options, set));
    if (kind === 'some') {
      const problem = problemOf(description, this.#values);
      return [chips(label, help, options, Array.isArray(value) ? value : [], set), !!problem && h('p', { class: 'problem' }, `${problem}.`)];
    }
    const oninput = (/** @type {Event} */ event) => set(inputOf(event).value);
    return field(label, help, h('input', {
      type: 'text', name, value, placeholder, oninput, required: name === 'command', spellcheck: 'false', autocapitalize: 'off',
    }));
  }

  #formNodes() {
    const { is_owner } = this.session.about;
    /** @param {Field[]} fields */
    const grid = (fields) => h('div', { class: 'field-grid' }, fields.map((one) => (one.appliesTo?.(this.#values) ?? true) &&
      h('div', { 'data-option': optionOf(one) }, this.#fieldNodes(one))));
    /** @param {Event} event */
    const onsubmit = (event) => [event.preventDefault(), this.#start()];
    return h('form', { class: 'card', onsubmit },
      h('div', {}, h('h1', {}, this.title), h('p', { class: 'muted' }, `${this.help}.`)),
      grid(this.basic),
      h('details', { class: 'advanced' },
        h('summary', {}, icon('chevron'), 'Advanced settings'),
        Object.entries(this.advanced).map(([title, fields]) => h('section', {}, h('h3', {}, title), grid(fields)))),
      h('footer', {},
        h('button', { type: 'submit', class: 'primary', disabled: !is_owner || this.#isStarting || this.#job?.state === 'running' }, `Start ${this.name}`),
        !is_owner && h('p', { class: 'muted' }, 'This link is read-only. To run anything, open the URL that carm gui printed.'),
        !!this.#refusal && h('p', { class: 'refusal', role: 'alert' }, `Not started: ${this.#refusal}.`)));
  }

  /** @param {Job} job */
  #statusNodes({ state, is_ending, run, exit_status, elapsed_s, stage, completed, total, command }) {
    const isRunning = state === 'running';
    const facts = [
      is_ending && 'ending its processes, and storing what was measured',
      state === 'cancelled' && run && 'what was measured is kept',
      state === 'succeeded' && this.name === 'profile' && !run && 'it stored no run in this results folder',
      state === 'failed' && `exit status ${exit_status}`,
      state !== 'succeeded' && stage && `stage: ${stage}`,
      total > 0 && `${completed} of ${total} measurements`,
      `${clock(elapsed_s)} elapsed`,
    ];
    const share = shareDone(state, completed, total);
    const result = run ? this.session.showing(run.machine, run.id) : this.name === 'benchmark' && state === 'succeeded' && {};
    const cancel = () => this.shell.attempt(this.session.source.cancelJob(this.name));
    return h('section', { class: `card status ${state}` },
      h('header', {},
        h('span', { class: 'tag state', role: 'status' }, state),
        h('p', { class: 'facts' }, facts.filter(Boolean).join(' · ')),
        result && h('a', { class: 'button', ...this.shell.linkTo(HOME_PAGE, result) }, 'Open CARM View'),
        isRunning && h('button', { type: 'button', disabled: !!is_ending, onclick: cancel }, 'Cancel')),
      h('div', { class: share === undefined ? 'bar endless' : 'bar', role: 'progressbar', 'aria-label': 'Progress', 'aria-valuenow': share && Math.round(share * 100) },
        h('span', { style: { width: `${(share ?? 0.3) * 100}%` } })),
      h('code', { class: 'command' }, command),
      h('pre', { class: 'output', tabindex: 0, 'aria-label': 'Output' },
        this.#terminal.hasDropped && '[earlier output was dropped]\n',
        this.#terminal.pieces().map(({ text, look }) => (look ? h('span', { class: look }, text) : text))));
  }
}
