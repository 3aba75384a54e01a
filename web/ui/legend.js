// A figure's legend, as text that can be selected and buttons that take the keyboard.

import { shorten } from '../model/format.js';
import { h } from './dom.js';
import { swatch } from './widgets.js';

/** @param {import('../plot/chart.js').LegendEntry[]} entries @param {Settings} settings */
export function legendNodes(entries, { legend_label_length }) {
  return entries.map((entry) => {
    const { text, toggle, isOff } = entry;
    const props = toggle
      ? { type: 'button', onclick: toggle, 'aria-pressed': !isOff, title: `${isOff ? 'Show' : 'Hide'} ${text}` }
      : { title: text };
    return h(toggle ? 'button' : 'span', props, swatch(entry), shorten(text, legend_label_length));
  });
}
