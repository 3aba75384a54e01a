// The view, to and from the fragment of a URL. Whatever a mangled link holds, the result is valid.

const TEXT_FIELDS = /** @type {const} */ (['machine', 'isa', 'type', 'ratio']);
const NUMBER_FIELDS = /** @type {const} */ (['threads', 'frequency_hz']);
const LIST_FIELDS = /** @type {const} */ (['operations', 'runs']);
export const CARDS_MAX = 10;
export const HOME_PAGE = 'roofline';

/** A card's fields are `isa` for the first, `isa2` for the second, and so on. @param {number} index */
const suffixOf = (index) => (index ? String(index + 1) : '');

/** @param {View} view */
export function encodeView({ page, cards, aggregation, zoom, selected, sort }) {
  const fields = new URLSearchParams();
  /** @param {string} key @param {unknown} value */
  const put = (key, value) => value !== undefined && fields.set(key, String(value));

  put('page', page === HOME_PAGE ? undefined : page);
  put('roofs', cards.length > 1 ? cards.length : undefined);
  cards.forEach((card, index) => {
    for (const field of [...TEXT_FIELDS, ...NUMBER_FIELDS, ...LIST_FIELDS]) {
      put(field + suffixOf(index), card[field]);
    }
    put(`hidden${suffixOf(index)}`, card.hidden ? 1 : undefined);
  });
  put('aggregation', aggregation);
  put('zoom', zoom?.map((bound) => Number(bound.toPrecision(6))));
  put('selected', selected);
  put('sort', sort);
  return fields.toString().replaceAll('%2C', ',').replaceAll('%3A', ':');
}

/** @param {URLSearchParams} fields @param {string} suffix */
function decodeCard(fields, suffix) {
  /** @type {Card} */
  const card = {};
  for (const field of TEXT_FIELDS) {
    const text = fields.get(field + suffix);
    if (text) card[field] = text;
  }
  for (const field of NUMBER_FIELDS) {
    const number = parseFloat(fields.get(field + suffix) ?? '');
    if (Number.isFinite(number)) card[field] = number;
  }
  for (const field of LIST_FIELDS) {
    const text = fields.get(field + suffix);
    if (text !== null) card[field] = [...new Set(text.split(',').filter(Boolean))];
  }
  if (fields.has(`hidden${suffix}`)) card.hidden = true;
  return card;
}

/** @param {string | null} text @returns {Bounds | undefined} */
function decodeZoom(text) {
  const [left, right, bottom, top] = (text ?? '').split(',').map(Number);
  const isValid = left > 0 && right > left && bottom > 0 && top > bottom && right + top < 1e30;
  return isValid ? [left, right, bottom, top] : undefined;
}

/** @param {string} fragment @returns {View} */
export function decodeView(fragment) {
  const fields = new URLSearchParams(fragment.replace(/^#/, ''));
  const length = Math.min(Math.max(parseInt(fields.get('roofs') ?? '') || 1, 1), CARDS_MAX);
  return {
    page: fields.get('page') ?? HOME_PAGE,
    cards: Array.from({ length }, (_, index) => decodeCard(fields, suffixOf(index))),
    aggregation: fields.get('aggregation') ?? undefined,
    zoom: decodeZoom(fields.get('zoom')),
    selected: fields.get('selected') ?? undefined,
    sort: fields.get('sort') ?? undefined,
  };
}

/** The cards with today's machines and runs, which newer runs then leave alone. @param {Layer[]} layers */
export function pinnedCards(layers) {
  return layers.map(({ card, machine, runs }) => ({
    ...card,
    machine: machine.name,
    runs: runs.map(({ run }) => run.id),
  }));
}
