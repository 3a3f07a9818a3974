import { execSync } from "node:child_process";
import puppeteer from "puppeteer-core";

// Puppeteer's profile already turns off updates, Safe Browsing and most reports. These are the rest.
const QUIET = {
  "app.normandy.enabled": false,
  "app.shield.optoutstudies.enabled": false,
  "browser.newtabpage.activity-stream.telemetry": false,
  "browser.region.network.url": "",
  "browser.topsites.contile.enabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disablePrefetch": true,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "telemetry.fog.test.localhost_port": -1,
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
};

/** The system's own Firefox, over WebDriver BiDi. Playwright sends commands that the ESR does not have, so Puppeteer drives it. */
export function launchFirefox() {
  const found = () => execSync("command -v firefox-esr || command -v firefox");
  return puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? found().toString().trim(),
    defaultViewport: { width: 1440, height: 860 },
    timeout: 120_000,
    extraPrefsFirefox: QUIET,
    // The last makes Firefox refuse to connect beyond this machine, and lets a release build obey `services.settings.server`.
    env: { ...process.env, MOZ_CRASHREPORTER_DISABLE: "1", MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" },
  });
}
