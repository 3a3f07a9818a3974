/** The records that several parts read, as GraphQL fragments and as their types. */

/**
 * @typedef {"YEAR" | "MONTH" | "DAY" | "INSTANT" | "SAID"} Precision
 * @typedef {{uuid: string, name: string, labels: string[], isValue?: boolean}} Entity
 *
 * @typedef {object} Fact
 * @property {string} uuid
 * @property {string} name The relation.
 * @property {string} fact The sentence.
 * @property {string | null} validAt
 * @property {string | null} invalidAt
 * @property {string | null} statedInvalidAt
 * @property {Precision | null} validAtPrecision
 * @property {Precision | null} invalidAtPrecision
 * @property {boolean} retracted
 * @property {Entity} source
 * @property {Entity} target
 */

export const FACT = `
  fragment Fact on EntityEdge {
    uuid name fact validAt invalidAt statedInvalidAt validAtPrecision invalidAtPrecision retracted
    source { uuid name labels } target { uuid name labels isValue }
  }`;
