// What is kept between visits. The owner's settings go to carmd, for all viewers; the theme, and
// the changes of a viewer who may not write, stay in the browser.

import { readSettings } from '../model/settings.js';
import { DARK, LIGHT } from '../plot/theme.js';

const [SETTINGS_KEY, THEME_KEY] = ['carm-settings', 'carm-theme'];
export const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

function localSettings() {
  try {
    return JSON.parse(localStorage.getItem(SETTINGS_KEY) ?? '{}');
  } catch {
    return {};
  }
}

/** @param {Record<string, unknown>} stored by the owner @param {About} about */
export function viewerSettings(stored, about) {
  return readSettings({ ...stored, ...(about.is_owner ? {} : localSettings()) });
}

/** @param {Session} session @param {Partial<Settings>} changes */
export async function saveSettings({ source, about }, changes) {
  if (about.is_owner) await source.saveSettings(changes);
  else localStorage.setItem(SETTINGS_KEY, JSON.stringify({ ...localSettings(), ...changes }));
}

export function currentTheme() {
  const chosen = localStorage.getItem(THEME_KEY);
  return (chosen ? chosen === 'dark' : systemIsDark.matches) ? DARK : LIGHT;
}

/** Choosing the system's own theme goes back to following the system. */
export function switchTheme() {
  const wantsDark = currentTheme() === LIGHT;
  if (wantsDark === systemIsDark.matches) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, wantsDark ? 'dark' : 'light');
}
