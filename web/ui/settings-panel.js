// The controls of the Settings panel.

import { DEFAULT_SETTINGS, SETTING_GROUPS } from '../model/settings.js';
import { h, inputOf } from './dom.js';
import { checkbox, iconButton, select } from './widgets.js';

/** @import { Shell } from './shell.js' */

/** @param {Shell} shell @param {import('../model/settings.js').Control} control */
function settingNode(shell, { key, label, range, choices }) {
  const value = shell.session.settings[key];
  /** @param {unknown} next */
  const set = (next) => shell.changeSettings({ [key]: next });
  if (choices) return h('label', { class: 'setting' }, label, select(label, String(value), Object.entries(choices), set));
  if (!range) return checkbox(label, Boolean(value), set);
  const [min, max, step] = range;
  return h('label', { class: 'setting' },
    label,
    h('input', {
      type: 'range', min, max, step, value: String(value), 'aria-label': label,
      oninput: (/** @type {Event} */ event) => shell.session.changeSettings({ [key]: inputOf(event).valueAsNumber }),
      onchange: (/** @type {Event} */ event) => set(inputOf(event).valueAsNumber),
    }),
    h('span', { class: 'value' }, value));
}

/** @param {Shell} shell */
export function settingsNodes(shell) {
  return [
    h('header', {}, h('h2', {}, 'Settings'),
      iconButton('close', 'Close settings', { class: 'quiet bare', onclick: () => shell.showSettings(false) })),
    Object.entries(SETTING_GROUPS).map(([title, controls]) =>
      h('section', {}, h('h3', {}, title), controls.map((control) => settingNode(shell, control)))),
    h('button', { type: 'button', onclick: () => shell.changeSettings(DEFAULT_SETTINGS) }, 'Restore the defaults'),
  ];
}
