// The settings, under the keys of carm-roofline's gui-settings.json.

export const DEFAULT_SETTINGS = {
  normalize_by_threads: false,
  show_mixed_benchmarks: false,
  show_roof_labels: true,
  show_point_labels: true,
  power2_ticks: false,
  roof_fill_mode: 'between',
  marker_base_size: 50,
  marker_scale_factor: 50,
  line_width: 1.5,
  axis_label_font_size: 14,
  axis_tick_font_size: 12,
  tooltip_font_size: 12,
  legend_font_size: 12,
  legend_label_length: 64,
  show_welcome_panel: true,
};

/**
 * @typedef {object} Control
 * @property {keyof Settings} key
 * @property {string} label
 * @property {[number, number, number]} [range] least, most, step
 * @property {Record<string, string>} [choices] the label of each value
 */

/** @type {Record<string, Control[]>} */
export const SETTING_GROUPS = {
  Plotting: [
    { key: 'normalize_by_threads', label: 'Normalize performance by threads' },
    { key: 'show_mixed_benchmarks', label: 'Show mixed benchmarks' },
  ],
  'Plot style': [
    { key: 'show_roof_labels', label: 'Show roof labels' },
    { key: 'show_point_labels', label: 'Show point labels' },
    { key: 'power2_ticks', label: '2^N axis tick labels' },
    {
      key: 'roof_fill_mode',
      label: 'Roof fill',
      choices: { between: 'Between roofs', none: 'None', bound: 'Bound regions' },
    },
    { key: 'marker_base_size', label: 'Point base size', range: [1, 200, 1] },
    { key: 'marker_scale_factor', label: 'Point size multiplier', range: [0, 200, 1] },
    { key: 'line_width', label: 'Line width', range: [0.5, 5, 0.25] },
  ],
  Text: [
    { key: 'axis_label_font_size', label: 'Axis labels', range: [8, 24, 1] },
    { key: 'axis_tick_font_size', label: 'Axis ticks', range: [8, 24, 1] },
    { key: 'tooltip_font_size', label: 'Tooltips', range: [8, 24, 1] },
    { key: 'legend_font_size', label: 'Legend', range: [8, 24, 1] },
    { key: 'legend_label_length', label: 'Legend name length', range: [8, 64, 1] },
  ],
  Start: [{ key: 'show_welcome_panel', label: 'Show the welcome tips' }],
};

/**
 * Drops unknown keys and values of the wrong kind, and holds numbers to their range.
 * @param {Record<string, unknown>} stored @returns {Settings}
 */
export function readSettings(stored) {
  /** @type {Record<string, unknown>} */
  const settings = { ...DEFAULT_SETTINGS };
  if (stored.show_roof_fills === false) settings.roof_fill_mode = 'none';
  for (const { key, range, choices } of Object.values(SETTING_GROUPS).flat()) {
    const value = stored[key];
    if (typeof value !== typeof settings[key]) continue;
    if (range) settings[key] = Math.min(Math.max(Number(value), range[0]), range[1]);
    else if (!choices || Object.hasOwn(choices, String(value))) settings[key] = value;
  }
  return /** @type {Settings} */ (settings);
}
