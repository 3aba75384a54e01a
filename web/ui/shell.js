// What surrounds the pages: the top bar, the notices, the settings and the theme.

import { counted, problemText } from '../model/format.js';
import { encodeView, HOME_PAGE } from '../model/view.js';
import { DARK } from '../plot/theme.js';
import { Address } from './address.js';
import { h, part, render } from './dom.js';
import { currentTheme, saveSettings, switchTheme, systemIsDark } from './preferences.js';
import { settingsNodes } from './settings-panel.js';
import { iconButton } from './widgets.js';

/**
 * @typedef {object} Page
 * @property {string} name in the URL
 * @property {string} title
 * @property {string} help
 * @property {HTMLElement} element
 * @property {() => void} update called while it is shown, whenever anything may have changed
 *
 * @typedef {{text: string, details?: string[], isError?: boolean}} Message
 */

export class Shell {
  /** @type {Page[]} */
  pages = [];
  /** Further controls of the top bar. @type {(() => unknown)[]} */
  actions = [];
  theme = currentTheme();
  /** @type {Message | undefined} */
  #message;
  /** The page that the message is about. */
  #messagePage = '';
  #settings = part(document, '#settings');

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    session.subscribe(() => this.update());
    systemIsDark.onchange = () => this.update();
    this.address = new Address(session);
    this.#settings.onkeydown = (event) => void (event.key === 'Escape' && this.showSettings(false));
    document.addEventListener('click', ({ target }) => {
      for (const menu of document.querySelectorAll('.menu[open]')) {
        if (!menu.contains(/** @type {Node} */ (target))) menu.removeAttribute('open');
      }
    });
  }

  /** @param {Page} page */
  addPage(page) {
    this.pages.push(page);
    page.element.hidden = true;
    part(document, '#pages').append(page.element);
  }

  /**
   * The properties of a link. Its address serves a new tab; a plain click changes the view as it
   * is by then, which may be newer than the link.
   * @param {string} page @param {Partial<View>} [changes]
   */
  linkTo(page, changes = {}) {
    /** @param {MouseEvent} event */
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      this.session.changeView({ ...changes, page });
    };
    return { href: `#${encodeView({ ...this.session.view, ...changes, page })}`, onclick };
  }

  /** Shows it until it is dismissed or replaced, or the user goes to another page. @param {Message} [message] */
  say(message) {
    this.#message = message;
    this.#messagePage = this.session.view.page;
    this.update();
  }

  /** Tells the user if it fails. @param {Promise<unknown>} work */
  attempt(work) {
    return work.catch((error) => this.say({ text: error.message, isError: true }));
  }

  /** @param {Partial<Settings>} changes */
  changeSettings(changes) {
    this.session.changeSettings(changes);
    this.attempt(saveSettings(this.session, changes));
  }

  /** @param {boolean} isShown */
  showSettings(isShown) {
    this.#settings.hidden = !isShown;
    this.update();
    part(document, isShown ? '#settings input' : '[aria-controls=settings]').focus();
  }

  update() {
    const { view } = this.session;
    const current = this.pages.find(({ name }) => name === view.page) ?? this.pages[0];
    if (view.page !== this.#messagePage) this.#message = undefined;
    this.theme = currentTheme();
    document.documentElement.dataset.theme = this.theme === DARK ? 'dark' : 'light';

    render(part(document, '#top'), this.#topBar(current));
    render(part(document, '#notices'), this.#notices());
    render(this.#settings, this.#settings.hidden ? [] : settingsNodes(this));
    for (const page of this.pages) page.element.hidden = page !== current;
    current.update();
  }

  /** @param {Page} current */
  #topBar(current) {
    const isDark = this.theme === DARK;
    return [
      h('a', { class: 'brand', ...this.linkTo(HOME_PAGE) }, h('img', { src: 'icon.svg', alt: '' }), h('span', {}, 'carm')),
      h('nav', {}, this.pages.map(({ name, title, help }) =>
        h('a', { ...this.linkTo(name), title: help, 'aria-current': name === current.name ? 'page' : undefined }, title))),
      h('div', { class: 'actions' },
        !this.session.about.is_owner &&
          h('span', { class: 'tag', title: 'To run or import, open the URL that carm gui printed' }, 'read-only'),
        this.actions.map((action) => action()),
        iconButton(isDark ? 'sun' : 'moon', isDark ? 'Light theme' : 'Dark theme', {
          class: 'quiet bare',
          onclick: () => [switchTheme(), this.update()],
        }),
        iconButton('sliders', 'Settings', {
          class: 'quiet',
          'aria-controls': 'settings',
          'aria-expanded': !this.#settings.hidden,
          onclick: () => this.showSettings(this.#settings.hidden),
        })),
    ];
  }

  #notices() {
    const { error, problems, missing } = this.session;
    const message = this.#message;
    /** @param {string[]} lines */
    const list = (lines) => h('ul', {}, lines.map((line) => h('li', {}, line)));
    return [
      !!error && h('p', { class: 'notice error' }, `Reconnecting: ${error}. What you see may be out of date.`),
      missing.length > 0 && h('p', { class: 'notice' },
        `This results folder has no ${missing.join(' and no ')}. `, h('a', { href: '#' }, 'Show the newest run')),
      problems.length > 0 && h('details', { class: 'notice problems' },
        h('summary', {}, `${counted(problems.length, 'problem')} in the result files; everything else was loaded`),
        list(problems.map(problemText))),
      message && h('div', { class: `notice message ${message.isError ? 'error' : 'news'}` },
        h('div', {}, message.text, message.details && list(message.details)),
        iconButton('close', 'Dismiss', { class: 'quiet bare', onclick: () => this.say() })),
    ];
  }
}
