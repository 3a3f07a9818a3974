/** Stores episodes through the API, and gives each one's uuid, time of storing and facts. */
export async function ingest(server, group, episodes, { key, wait = true } = {}) {
  const mutation = `mutation($group: String!, $episodes: [EpisodeInput!]!, $wait: Boolean!) {
    ingest(groupId: $group, episodes: $episodes, wait: $wait) { jobs { episode { uuid createdAt } edges { uuid } } } }`;
  const { jobs } = (await server.request(mutation, { group, episodes, wait }, key)).ingest;
  return jobs.map(({ episode, edges }) => ({ ...episode, facts: edges.map((fact) => fact.uuid) }));
}

/** Picks files, given as names and their bytes or text, in the Ingest tab. */
export async function pickFiles(page, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "choose files" }).click()]);
  await chooser.setFiles(Object.entries(files).map(([name, data]) => ({ name, mimeType: "", buffer: Buffer.from(data) })));
}

export async function ingestText(page, text) {
  await page.getByLabel("Text to remember").fill(text);
  await page.getByRole("button", { name: "Ingest", exact: true }).click();
}
