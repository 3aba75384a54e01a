// Asks before something is done that cannot be undone.

import { h, render } from './dom.js';

/**
 * Escape and the button that has the focus both say no.
 * @param {{title: string, lines: string[], action: string}} question @returns {Promise<boolean>}
 */
export function userConfirms({ title, lines, action }) {
  const dialog = Object.assign(document.createElement('dialog'), { className: 'card confirm', ariaLabel: title });
  render(dialog, [
    h('h2', {}, title),
    lines.map((line) => h('p', {}, line)),
    h('footer', {},
      h('button', { type: 'button', autofocus: true, onclick: () => dialog.close() }, 'Keep it'),
      h('button', { type: 'button', class: 'danger', onclick: () => dialog.close(action) }, action)),
  ]);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === action);
    };
  });
}
