// The bursts' colours are Paraver's, whatever the theme, so one may be that of the paper. No DOM.

import { DARK } from '../plot/theme.js';

/** In red, green and blue, each of 255. A colour that is closer to the paper's is lost on it. */
const DISTANCE_LEAST = 60;
/** How far such a colour is moved towards the ink's. */
const SHADING = 0.22;

/** @param {string} colour as #rrggbb */
const rgbOf = (colour) => parseInt(colour.slice(1), 16);
/** @param {number} rgb */
const channelsOf = (rgb) => [rgb >> 16, (rgb >> 8) & 255, rgb & 255];

/** @type {Map<Theme, number[][]>} */
const papersAndInks = new Map();

/** @param {number} rgb as 0xRRGGBB @param {Theme} theme */
export function visibleRgb(rgb, theme) {
  if (!papersAndInks.has(theme)) papersAndInks.set(theme, [theme.paper, theme.ink].map(rgbOf).map(channelsOf));
  const [paper, ink] = papersAndInks.get(theme) ?? [];
  const channels = channelsOf(rgb);
  if (Math.hypot(channels[0] - paper[0], channels[1] - paper[1], channels[2] - paper[2]) >= DISTANCE_LEAST) return rgb;
  return channels.reduce((sum, channel, i) => 256 * sum + Math.round(channel + SHADING * (ink[i] - channel)), 0);
}

/** @param {string} colour as #rrggbb @param {Theme} theme */
export const visibleColour = (colour, theme) => `#${visibleRgb(rgbOf(colour), theme).toString(16).padStart(6, '0')}`;

/** Whether a small marker of that colour needs an outline. @param {string} colour @param {Theme} theme */
export function isFaint(colour, theme) {
  const [red, green, blue] = channelsOf(rgbOf(colour));
  const brightness = 0.3 * red + 0.59 * green + 0.11 * blue;
  return theme === DARK ? brightness < 65 : brightness > 225;
}
