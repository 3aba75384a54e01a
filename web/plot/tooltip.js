// The box that describes the hovered target.

import { h, render } from '../ui/dom.js';

const GAP = 12; // pixels

/**
 * Puts it beside the target, on the side where the window has room.
 * @param {HTMLElement} box @param {import('./chart.js').Target | undefined} target @param {Element} canvas
 */
export function showTooltip(box, target, canvas) {
  box.hidden = !target;
  if (!target) return;
  const { title, subtitle, rows, warnings = [], ending } = target.tip();
  render(box, [
    h('strong', {}, title),
    subtitle && h('p', { class: 'muted' }, subtitle),
    h('dl', {}, rows.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)])),
    warnings.map((warning) => h('p', { class: 'warning' }, warning)),
    ending && h('strong', { class: 'ending' }, ending),
  ]);

  const origin = canvas.getBoundingClientRect();
  const [x, y] = [origin.left + target.centre[0], origin.top + target.centre[1]];
  const { offsetWidth: width, offsetHeight: height } = box;
  const offset = target.radius + GAP;
  const left = [x + offset, x - offset - width].find((at) => at >= 0 && at + width <= innerWidth - GAP);
  const top = left === undefined ? y + offset : y - height / 2;
  box.style.left = `${left ?? Math.max((innerWidth - width) / 2, 0)}px`;
  box.style.top = `${Math.max(Math.min(top, innerHeight - height - GAP), GAP)}px`;
}
