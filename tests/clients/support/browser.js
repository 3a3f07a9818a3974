import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

export function launchBrowser() {
  const found = () => execSync("command -v chromium || command -v chromium-browser || command -v google-chrome");
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? found().toString().trim(),
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
}

/** A fresh page. Its `faults` are uncaught errors, breaches of its policy, and requests that leave its origin. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, ...options });
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && page.faults.push(message.text()));
  page.on("request", (request) => {
    if (!request.url().startsWith(new URL(url).origin) && !request.url().startsWith("data:")) page.faults.push(request.url());
  });
  await page.goto(url);
  return page;
}
