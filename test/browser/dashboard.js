// Opens the dashboard in Chromium, and reads it as a user would.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test, { after } from 'node:test';

import { eventually, serve } from '../api/service.js';
import { chromiumPath, launchChromium } from './chromium.js';

let browser;
after(() => browser?.close());

class Dashboard {
  /** Whatever the console complains of; a test that expects some takes them out. */
  complaints = [];

  constructor(page, service) {
    this.page = page;
    this.service = service;
    page.setDefaultTimeout(20_000);
    page.on('console', (message) => ['error', 'warning'].includes(message.type()) && this.complaints.push(message.text()));
    page.on('pageerror', (error) => this.complaints.push(error.stack));
  }

  /** For a test that stops carmd. */
  allowLostConnection() {
    this.complaints = this.complaints.filter((text) => !/net::ERR_(CONNECTION|EMPTY|SOCKET)/.test(text));
  }

  /** For a test that makes carmd answer with that error. */
  allowStatus(status) {
    this.complaints = this.complaints.filter((text) => !text.includes(`status of ${status}`));
  }

  click(name) {
    return this.page.getByRole('button', { name, exact: true }).or(this.page.getByRole('link', { name, exact: true })).click();
  }

  /** Clicks a point's name in the table. */
  select(name) {
    return this.page.locator('#points').getByRole('button', { name, exact: true }).click();
  }

  choose(label, value, nth = 0) {
    return this.page.getByRole('combobox', { name: label, exact: true }).nth(nth).selectOption(value);
  }

  /** Waits until the text of `selector` matches. */
  shows(selector, pattern) {
    return eventually(async () => assert.match((await this.page.locator(`${selector}:visible`).allInnerTexts()).join('\n'), pattern));
  }

  /** Waits until the table's column of that title is as expected. */
  hasColumn(title, expected) {
    return eventually(async () => {
      const column = (await this.page.locator('#points th').allTextContents()).indexOf(title) + 1;
      assert.deepEqual(await this.page.locator(`#points .point td:nth-child(${column})`).allTextContents(), expected);
    });
  }

  range(figure = '#roofline') {
    return this.page.evaluate((figure) => {
      const { x, y } = Chart.getChart(document.querySelector(`${figure} canvas`)).scales;
      return [x.min, x.max, y.min, y.max];
    }, figure);
  }

  /** Where a value lies in the window, by the figure's axes. */
  pixel(x, y, figure = '#roofline') {
    return this.page.evaluate(([x, y, figure]) => {
      const canvas = document.querySelector(`${figure} canvas`);
      const [{ scales }, { left, top }] = [Chart.getChart(canvas), canvas.getBoundingClientRect()];
      return [left + scales.x.getPixelForValue(x), top + scales.y.getPixelForValue(y)];
    }, [x, y, figure]);
  }

  /** The red, green, blue and alpha of the roofline at a value, or some pixels to its right. */
  async colour(x, y, shift = 0, figure = '#roofline') {
    return this.page.evaluate(([[x, y], shift, figure]) => {
      const canvas = document.querySelector(`${figure} canvas`);
      const { left, top } = canvas.getBoundingClientRect();
      const copy = new OffscreenCanvas(1, 1).getContext('2d');
      copy.drawImage(canvas, -Math.floor(x - left + shift), -Math.floor(y - top));
      return [...copy.getImageData(0, 0, 1, 1).data];
    }, [await this.pixel(x, y, figure), shift, figure]);
  }

  /** Hovers over a value until its tooltip matches. */
  hasTooltip(x, y, pattern, figure = '#roofline') {
    return eventually(async () => {
      await this.page.locator(`${figure} canvas`).first().evaluate((canvas) => canvas.scrollIntoView({ block: 'nearest' }));
      await this.page.mouse.move(...(await this.pixel(x, y, figure)));
      assert.match((await this.page.locator('.tooltip:visible').allInnerTexts()).join().replace(/\s+/g, ' '), pattern);
    });
  }

  async download(item, figure = '#roofline') {
    await this.page.locator(`${figure} .menu summary`).click();
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.click(item)]);
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  /** The elements of the exported SVG, which must be well-formed, each with its attributes and text. */
  async drawn(figure = '#roofline') {
    const elements = await this.page.evaluate((svg) => {
      const all = [...new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('*')];
      return all.map((node) => ({ ...Object.fromEntries([...node.attributes].map((a) => [a.name, a.value])), tag: node.localName, text: node.textContent }));
    }, String((await this.download('SVG figure', figure)).bytes));
    assert.ok(!elements.some(({ tag }) => tag === 'parsererror'));
    return elements;
  }

  async drawnTexts() {
    return (await this.drawn()).filter(({ tag, fill }) => tag === 'text' && fill !== 'none').map(({ text }) => text);
  }
}

/** A test with a service of `files` and `options`. Its body gets the open dashboard, and a way to open more. */
export function browserTest(name, files, body, { skip, options = [] } = {}) {
  test(name, { skip: skip || (!chromiumPath && 'there is no chromium on PATH') }, async (t) => {
    browser ??= await launchChromium();
    const service = await serve(t, files, ['--gui-port', '0', ...options]);
    const opened = [];
    const open = async (url = service.url.href, look = {}) => {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...look });
      opened.push(new Dashboard(page, service));
      await page.goto(url);
      await page.getByRole('link', { name: 'Profile', exact: true }).waitFor();
      return opened.at(-1);
    };
    try {
      await body(await open(), open);
      assert.deepEqual(opened.flatMap(({ complaints }) => complaints), []);
    } finally {
      await Promise.all(opened.map(({ page }) => page.close()));
    }
  });
}
