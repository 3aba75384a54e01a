// The table of a scene's points. It is told what to show, and asks nobody for data.

import { columnsFor, nextSort, readSort, sortRows } from '../model/columns.js';
import { count, counted, MISSING, mixParts, percent, sourceName, timeNote } from '../model/format.js';
import { shortenApart } from '../model/names.js';
import { pointByInstructions, WORKS } from '../model/work.js';
import { colourOf } from '../plot/theme.js';
import { verdictBasis } from '../plot/tips.js';
import { h, render } from './dom.js';
import { icon, qualityTags, swatch } from './widgets.js';

/**
 * @import { Column } from '../model/columns.js'
 * @import { Mark, Scene } from '../model/scene.js'
 *
 * @typedef {object} TableState
 * @property {Scene} scene
 * @property {Theme} theme
 * @property {Record<string, string>} meanings of the quality words
 * @property {Map<string, Breakdown>} breakdowns of the open rows, by mark key
 * @property {string} [sort]
 * @property {string} [selected]
 *
 * @typedef {object} TableEvents
 * @property {(sort: string) => void} onSort
 * @property {(key: string | undefined) => void} onSelect
 * @property {(key: string | undefined) => void} onHover
 * @property {(mark: Mark) => void} onOpen
 */

const PAGE_ROWS = 50;
export const NAME_LENGTH = 60;
/** Of the run's time. A remark on less is not worth the reader's eye. */
const NOTABLE_SHARE = 0.05;
const BREAKDOWN_ROWS_MAX = 256;

/** @param {Point} point @param {Column[]} columns @param {Record<string, string>} meanings */
function valueCells(point, columns, meanings) {
  const { verdict, share, quality } = point;
  /** @type {Record<string, unknown>} */
  const special = {
    share: share !== undefined && [
      h('span', { class: 'bar' }, h('span', { style: { width: percent(Math.min(share, 1)) } })),
      h('span', { class: 'percent' }, percent(share)),
    ],
    limit: verdict && !point.mostly && h('span', { title: `By ${verdictBasis(verdict)}` },
      verdict.limit, verdict.scaled && [' ', h('span', { class: 'tag' }, 'scaled')],
      verdict.doubt && [' ', h('span', { class: 'tag caution', title: verdict.doubt }, 'doubtful roof')]),
    quality: !quality.length ? h('span', { class: 'muted', title: 'No caveats' }, '–') : qualityTags(quality, meanings),
  };
  return columns.slice(1).map(({ key, value, text }) =>
    h('td', { class: text ? `number ${key}` : key }, special[key] || (text?.(value(point)) ?? value(point) ?? MISSING)));
}

/** What a row's second line says. @param {Mark} mark */
function pointDetails({ loop, point }) {
  const { source, mix, verdict, share = 1 } = point;
  const time = timeNote(point);
  const place = loop ? `loop at ${loop}` : sourceName(source);
  return [
    place && h('code', { title: source }, place),
    time && h('span', {}, `time: ${time}`),
    ...mixParts(mix).map((text) => h('span', {}, text)),
    verdict?.remark && h('span', { class: share < NOTABLE_SHARE ? 'remark minor' : 'remark' }, verdict.remark),
  ].filter(Boolean);
}

/** @param {Breakdown} breakdown @param {Column[]} columns @param {TableState} state */
function breakdownRows({ ranks, rank_imbalance, thread_imbalance }, columns, { meanings, scene }) {
  /** @param {Point} point */
  const cells = (point) => valueCells(scene.work === WORKS.instructions ? pointByInstructions(point) : point, columns, meanings);
  /** @param {string} kind @param {unknown} name @param {Point} [point] */
  const row = (kind, name, point) =>
    point ? [h('tr', { class: `part ${kind}` }, h('td', {}, name), cells(point))] : [];
  const rows = ranks.flatMap(({ rank, point, imbalance, threads }) => {
    const spread = threads.length > 1 ? `imbalance ${percent(imbalance)}` : `thread ${threads[0]?.thread}`;
    return [
      ...row('rank', [`rank ${rank}`, h('small', {}, spread)], point),
      ...(threads.length > 1 ? threads : []).flatMap((own) => row('thread', `thread ${own.thread}`, own.point)),
    ];
  });
  const threadCount = ranks.reduce((sum, { threads }) => sum + threads.length, 0);
  const summary = [
    'Imbalance: ', h('b', {}, percent(rank_imbalance)), ` over ${counted(ranks.length, 'rank')}, `,
    h('b', {}, percent(thread_imbalance)), ` over ${counted(threadCount, 'thread')} (how far the slowest is above the mean time)`,
    rows.length > BREAKDOWN_ROWS_MAX && `. The first ${BREAKDOWN_ROWS_MAX} of ${count(rows.length)} rows follow.`,
  ];
  return [h('tr', { class: 'part imbalance' }, h('td', { colspan: columns.length }, summary)), rows.slice(0, BREAKDOWN_ROWS_MAX)];
}

export class PointTable {
  #rowsShown = PAGE_ROWS;
  /** @type {string | undefined} */
  #selected;
  /** The runs that it shows, and by what. */
  #subject = '';

  /** @param {HTMLElement} host @param {TableEvents} events */
  constructor(host, events) {
    this.host = host;
    this.events = events;
  }

  /** @param {TableState} state */
  show(state) {
    const subject = state.scene.series.map(({ data }) => `${data.run.id} ${data.aggregation}`).join();
    if (subject !== this.#subject) this.#startAfresh(subject);
    const sorted = sortRows(state.scene.marks, state.sort);
    const shown = sorted.filter(({ key }, i) => i < this.#rowsShown || key === state.selected);
    const columns = columnsFor(sorted.map(({ point }) => point), state.scene.work);
    const shorten = shortenApart(shown.map(({ shortName }) => shortName), NAME_LENGTH);
    const showMore = () => {
      this.#rowsShown *= 4;
      this.show(state);
    };
    render(this.host, [
      h('table', { onpointerleave: () => this.events.onHover(undefined) },
        h('thead', {}, h('tr', {}, columns.map((column) => this.#heading(column, state.sort)))),
        h('tbody', {}, shown.map((mark) => {
          const breakdown = state.breakdowns.get(mark.key);
          return [this.#rows(mark, shorten(mark.shortName), columns, state), breakdown ? breakdownRows(breakdown, columns, state) : []];
        }))),
      shown.length < sorted.length && h('p', { class: 'more' },
        `${count(shown.length)} of ${count(sorted.length)} rows. `,
        h('button', { type: 'button', class: 'link', onclick: showMore }, 'Show more')),
    ]);
    if (state.selected !== this.#selected) this.#scrollToSelected();
    this.#selected = state.selected;
  }

  /** @param {string} subject */
  #startAfresh(subject) {
    if (this.#subject) this.host.scrollTo(0, 0);
    this.#subject = subject;
    this.#rowsShown = PAGE_ROWS;
  }

  /** scrollIntoView would also scroll a narrow page away from the plot. */
  #scrollToSelected() {
    const row = this.host.querySelector('.selected')?.getBoundingClientRect();
    if (!row) return;
    const { top, bottom, height } = this.host.getBoundingClientRect();
    if (row.top < top + row.height || row.bottom > bottom) this.host.scrollBy(0, row.top - top - height / 2);
  }

  /** @param {string} [key] */
  highlight(key) {
    for (const row of this.host.querySelectorAll('tr')) row.toggleAttribute('data-hovered', !!key && row.dataset.key === key);
  }

  /** @param {Column} column @param {string} [sort] */
  #heading(column, sort) {
    const current = readSort(sort);
    const order = current.direction > 0 ? 'ascending' : 'descending';
    const onclick = () => this.events.onSort(nextSort(sort, column));
    return h('th', { class: column.text ? `number ${column.key}` : column.key, 'aria-sort': current.column.key === column.key ? order : undefined },
      h('button', { type: 'button', title: column.help, onclick }, column.title));
  }

  /** @param {Mark} mark @param {string} shortName @param {Column[]} columns @param {TableState} state */
  #rows(mark, shortName, columns, { scene, theme, meanings, breakdowns, selected }) {
    const { key, name, point, series } = mark;
    const { onSelect, onHover, onOpen } = this.events;
    const isSelected = key === selected;
    /** @param {Event} event */
    const open = (event) => [event.stopPropagation(), onOpen(mark)];
    const props = {
      'data-key': key,
      onclick: () => onSelect(isSelected ? undefined : key),
      onpointerenter: () => onHover(key),
    };
    const details = pointDetails(mark);
    const look = `${isSelected ? ' selected' : ''}${details.length ? ' joined' : ''}`;
    const values = h('tr', { ...props, class: `point${look}` },
      h('td', {}, h('div', { class: 'name' },
        series.data.breakdown && h('button', {
          type: 'button', class: 'opener', onclick: open, title: 'Ranks and threads',
          'aria-label': `Ranks and threads of ${name}`, 'aria-expanded': breakdowns.has(key),
        }, icon('chevron')),
        swatch({ colour: colourOf(theme, mark.tint), symbol: series.symbol }),
        h('button', { type: 'button', class: 'label', title: point.label, 'aria-pressed': isSelected, onfocus: () => onHover(key) }, shortName),
        scene.series.length > 1 && h('small', { title: series.roof?.title }, series.title),
        !!point.stands_for && h('small', {}, `and ${count(point.stands_for - 1)} nearby`))),
      valueCells(point, columns, meanings));
    if (!details.length) return values;
    return [values, h('tr', { ...props, class: `details${look}` }, h('td', { colspan: columns.length }, h('div', {}, details)))];
  }
}
