// Finds and starts the system's Chromium.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const chromiumPath = ['chromium', 'chromium-browser']
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

export async function launchChromium() {
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu', '--disable-quic'] });
}
