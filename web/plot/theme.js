// The colours of the plots. The palettes start from Okabe and Ito's, which colour-blind readers can
// tell apart; dashes, symbols and labels repeat what a colour says.

/** @import { Tint } from '../model/scene.js' */

export const FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';

export const LIGHT = {
  paper: '#ffffff',
  ink: '#1b2430',
  muted: '#5a6675',
  grid: '#edf0f4',
  axis: '#b6bfca',
  alert: '#c81e1e',
  bound: ['#d55e00', '#c99700', '#009e73'],
  roofs: ['#0072b2', '#d55e00', '#00895f', '#b8568c', '#b57d00', '#5b4bb7', '#2c9ad1', '#7a5230', '#66701a', '#4d5866'],
  regions: ['#d55e00', '#009e73', '#cc79a7', '#e69f00', '#5b4bb7', '#56b4e9', '#7a5230', '#4d5866'],
};

/** @type {Theme} */
export const DARK = {
  paper: '#161b23',
  ink: '#e7ecf2',
  muted: '#9aa7b7',
  grid: '#222935',
  axis: '#465162',
  alert: '#ff7b72',
  bound: ['#ff8a4c', '#f0c94a', '#35c99b'],
  roofs: ['#5ab3f0', '#ff8a4c', '#35c99b', '#e89ac5', '#f0c94a', '#a99bff', '#9fdcf5', '#c99a6e', '#b5c24e', '#b4bfcc'],
  regions: ['#ff8a4c', '#35c99b', '#e89ac5', '#f0c94a', '#a99bff', '#9fdcf5', '#c99a6e', '#b4bfcc'],
};

/** @param {Theme} theme @param {Tint} tint */
export const colourOf = (theme, { palette, index }) => theme[palette][index % theme[palette].length];

/** @param {number} index of a layer @returns {Tint} */
export const roofTint = (index) => ({ palette: 'roofs', index });
