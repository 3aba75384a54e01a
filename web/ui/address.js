// Keeps the view in the address bar, and the steps that led to it in the browser's history.

import { decodeView, encodeView } from '../model/view.js';

/** The fields that a drag or a wheel changes many times over. Back undoes all of such a gesture. */
const GESTURES = [['zoom', 'followed'], ['burst_zoom'], ['from_s', 'to_s'], ['min_intensity'], ['min_duration_s']];
/** Browsers limit how often the address may change. */
const REST_MS = 150;

/** The gesture that leads from one fragment to the other, if one does. @param {string} from @param {string} to */
function gestureBetween(from, to) {
  const [before, after] = [new URLSearchParams(from), new URLSearchParams(to)];
  const changed = [...before.keys(), ...after.keys()].filter((key) => String(before.getAll(key)) !== String(after.getAll(key)));
  return GESTURES.find((keys) => changed.every((key) => keys.includes(key) && after.has(key)));
}

/** Whether the address holds a view. The one that carm gui prints does not. */
export const addressHasView = () => location.href.includes('#');

/**
 * Only a change of the view writes the address, and never a redraw, which could undo a click on a
 * link or on Back.
 */
export class Address {
  #fragment = location.hash.slice(1);
  /** That made the newest entry of the history. @type {string[] | undefined} */
  #gesture;
  #timer = 0;

  /** @param {Session} session */
  constructor(session) {
    session.onViewChange = (isStep) => this.#write(encodeView(session.view), isStep);
    window.onpopstate = () => {
      clearTimeout(this.#timer);
      this.#timer = 0;
      this.#gesture = undefined;
      session.restoreView(decodeView(location.hash));
    };
    this.#write(encodeView(session.view), false);
  }

  /** @param {string} fragment @param {boolean} isStep that Back should undo */
  #write(fragment, isStep) {
    if (isStep && fragment === this.#fragment) return;
    const gesture = isStep ? gestureBetween(this.#fragment, fragment) : undefined;
    if (gesture && gesture === this.#gesture) {
      this.#fragment = fragment;
      this.#timer ||= window.setTimeout(() => this.#replace(), REST_MS);
      return;
    }
    if (this.#timer) this.#replace();
    this.#fragment = fragment;
    this.#gesture = gesture;
    if (isStep) history.pushState(null, '', `#${fragment}`);
    else this.#replace();
  }

  #replace() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    history.replaceState(null, '', `#${this.#fragment}`);
  }
}
