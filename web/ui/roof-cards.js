// The sidebar: a card for each roof, with the runs that are plotted under it.

import { machineName, number, setName } from '../model/format.js';
import { layerTitle } from '../model/scene.js';
import { CARDS_MAX } from '../model/view.js';
import { colourOf, roofTint } from '../plot/theme.js';
import { h } from './dom.js';
import { RunPicker } from './run-picker.js';
import { chips, field, icon, iconButton, select } from './widgets.js';

/** @import { RoofChoice } from '../model/roof-choice.js' */

const FIELDS = {
  isa: ['ISA', 'The instruction set that the roof was measured with'],
  type: ['Data type', 'The type of the roof’s arithmetic'],
  threads: ['Threads', 'How many threads the roof was measured with'],
  frequency_hz: ['Frequency', 'The CPU’s highest allowed clock during the benchmark'],
  ratio: ['Load:store ratio', 'The mix of loads and stores that the bandwidths were measured with'],
};

/** The roofs' entries of a legend, which hide and show them. @param {Session} session @param {Layer[]} layers */
export const layerLegend = (session, layers) => layers.map((layer, index) => ({
  title: layerTitle(layer),
  isHidden: Boolean(layer.card.hidden),
  toggle: () => session.changeCard(index, { hidden: !layer.card.hidden }),
}));

export class RoofCards {
  /** @type {RunPicker[]} */
  #pickers = [];

  /** @param {import('./shell.js').Shell} shell @param {boolean} listsRuns */
  constructor(shell, listsRuns) {
    this.listsRuns = listsRuns;
    this.shell = shell;
    this.session = shell.session;
  }

  /** @param {Layer[]} layers */
  nodes(layers) {
    const { view } = this.session;
    const onclick = () => this.session.changeView({ cards: [...view.cards, { machine: layers[0].machine.name }] });
    return [
      h('div', { class: 'cards' }, layers.map((layer, index) => this.#card(layer, index))),
      iconButton('plus', 'Add roof', {
        class: 'add',
        title: 'Overlay another machine, ISA or thread count',
        disabled: layers.length >= CARDS_MAX,
        onclick,
      }),
    ];
  }

  /** @param {Layer} layer @param {number} index */
  #card(layer, index) {
    const { session } = this;
    const { machine, choice } = layer;
    this.#pickers[index] ??= new RunPicker(this.shell);
    const cards = session.view.cards.filter((_, i) => i !== index);
    const remove = () => session.changeView({ cards, selected: undefined, opened: undefined });
    return h('details', { class: 'card roof-card', open: true, style: { '--tint': colourOf(this.shell.theme, roofTint(index)) } },
      h('summary', {},
        icon('chevron'),
        h('div', {}, h('b', { title: machine.name }, machineName(machine.name)), h('small', {}, choice ? setName(choice.set) : 'no roof yet')),
        cards.length > 0 && iconButton('close', 'Remove roof', { class: 'quiet bare', onclick: remove })),
      h('div', { class: 'fields' },
        this.#machineField(layer, index),
        choice && this.#roofFields(choice, index),
        this.listsRuns && this.#pickers[index].nodes(layer, index)));
  }

  /** @param {Layer} layer @param {number} index */
  #machineField({ card, machine }, index) {
    const { machines } = this.session;
    /** @param {string} name */
    const textOf = (name) =>
      machines.some((other) => other.name !== name && machineName(other.name) === machineName(name)) ? name : machineName(name);
    const isChosen = card.machine === machine.name;
    const options = [['', isChosen ? 'auto' : `${textOf(machine.name)} (auto)`], ...machines.map(({ name }) => [name, textOf(name)])];
    /** @param {string} name */
    const choose = (name) => {
      const cards = [...this.session.view.cards];
      cards[index] = name === machine.name ? { ...card, machine: name } : { machine: name || undefined };
      this.session.changeView({ cards });
    };
    return field('Machine', 'Whose roofs and runs to show', select('Machine', isChosen ? machine.name : '', options, choose));
  }

  /** @param {RoofChoice} choice @param {number} index */
  #roofFields({ set, ratio, operations, chosen, options }, index) {
    /** Passing on only the valid choices clears the others. @param {Card} changes */
    const change = (changes) => {
      const cleared = Object.fromEntries(Object.keys(FIELDS).map((key) => [key, undefined]));
      this.session.changeCard(index, { ...cleared, ...chosen, ...changes });
    };
    /** @param {keyof typeof FIELDS} key */
    const list = (key) => {
      /** @param {unknown} value */
      const textOf = (value) =>
        key !== 'frequency_hz' ? String(value) : value ? `${number(Number(value) / 1e9)} GHz` : 'not recorded';
      const automatic = key in chosen ? 'auto' : `${textOf({ ...set, ratio }[key])} (auto)`;
      const offered = [['', automatic], ...options[key].map((value) => [String(value), textOf(value)])];
      const [label, help] = FIELDS[key];
      return field(label, help, select(label, String(chosen[key] ?? ''), offered, (text) =>
        change({ [key]: options[key].find((value) => String(value) === text) })));
    };
    return [
      list('isa'),
      h('div', { class: 'pair' }, list('type'), list('threads')),
      chips('Compute ceilings', 'The instructions whose peaks are drawn',
        set.peaks.map(({ operation, title }) => [operation, title]), operations,
        (next) => change({ operations: next.length ? next : undefined })),
      h('details', { class: 'advanced' },
        h('summary', {}, icon('chevron'), 'Advanced'),
        h('div', { class: 'fields' }, list('frequency_hz'), list('ratio'))),
    ];
  }
}
