/** Finds where a text says a fact. It knows nothing of the page. */

/**
 * @typedef {{ start: number, end: number }} Span
 * @typedef {{ fact: string, source?: { name: string }, target?: { name: string } }} Wording
 * @typedef {Span & { isGuess: boolean }} Place In the string's own indices. A guess is a sentence that resembles the fact.
 */

// A sentence, or a part of one that runs on for too long to be shown as a fact's words.
const SENTENCE = /\S.{0,299}?(?:[.!?]["'”’)]?(?=\s)|[。！？]|$)|\S.{0,299}(?=\s)|\S.{0,299}/gmu;
// Chinese and Japanese put no spaces between words, so each of their characters counts as one.
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{N}])+/gu;
const SPACED_LETTER = String.raw`[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{N}]`;
const STEM_LETTERS = 4;
const OBJECT_WEIGHT = 3;

/** @param {string} text */
const stemsOf = (text) =>
  new Set(
    text
      .toLowerCase()
      .match(WORD)
      ?.map((word) => word.slice(0, STEM_LETTERS)),
  );

export class NoteText {
  /** @type {number[]} The code points that take two places in a string. */
  #wide;
  /** @type {Map<string, Span[]> | undefined} */
  #sentencesByStem;

  /** @param {string} content */
  constructor(content) {
    this.content = content;
    this.#wide = Array.from(content.matchAll(/[\u{10000}-\u{10FFFF}]/gu), ({ index }, before) => index - before);
  }

  /**
   * The fact's stored quotes, or for want of any, the sentence that has most of its words.
   * @param {Wording} fact
   * @param {Span[]} quotes In code points, as the API gives them.
   * @returns {Place[]}
   */
  placesOf(fact, quotes) {
    const quoted = quotes.map(({ start, end }) => ({ start: this.#indexOf(start), end: this.#indexOf(end), isGuess: false }));
    if (quoted.length) return quoted.sort((a, b) => a.start - b.start);
    const sentence = this.#likeliestSentence(fact);
    return sentence ? [{ ...sentence, isGuess: true }] : [];
  }

  /** Where the text first has this name, as whole words. @param {string} name @returns {Place[]} */
  placesOfName(name) {
    const literal = name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const found = new RegExp(`(?<!${SPACED_LETTER})${literal}(?!${SPACED_LETTER})`, "iu").exec(this.content);
    return found ? [{ start: found.index, end: found.index + found[0].length, isGuess: false }] : [];
  }

  /** @param {number} point */
  #indexOf(point) {
    let [low, high] = [0, this.#wide.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#wide[middle] < point) low = middle + 1;
      else high = middle;
    }
    return point + low;
  }

  /** @param {Wording} wording */
  #likeliestSentence({ fact, source, target }) {
    this.#sentencesByStem ??= this.#indexSentences();
    // The subject is often only "I" or "she" in the text, so the object tells more.
    const ofObject = stemsOf(target?.name ?? "");
    // A chat's message begins with its speaker's name, which would make its greeting the closest sentence.
    const ofSubject = stemsOf(source?.name ?? "");
    /** @type {Map<Span, number>} */
    const scores = new Map();
    const stems = new Set([...[...stemsOf(fact)].filter((stem) => !ofSubject.has(stem)), ...ofObject]);
    const telling = new Set([...stems].flatMap((stem) => this.#sentencesByStem?.get(stem) ?? []));
    for (const stem of new Set([...stems, ...ofSubject])) {
      const sentences = this.#sentencesByStem.get(stem) ?? [];
      const weight = (ofObject.has(stem) ? OBJECT_WEIGHT : 1) / Math.log2(1 + sentences.length);
      for (const sentence of sentences) scores.set(sentence, (scores.get(sentence) ?? 0) + weight);
    }
    let [best, highest] = [/** @type {Span | undefined} */ (undefined), 0];
    for (const [sentence, score] of scores) if (score > highest && telling.has(sentence)) [best, highest] = [sentence, score];
    return best;
  }

  #indexSentences() {
    /** @type {Map<string, Span[]>} */
    const index = new Map();
    for (const { 0: words, index: start } of this.content.matchAll(SENTENCE)) {
      const sentence = { start, end: start + words.trimEnd().length };
      for (const stem of stemsOf(words)) {
        if (!index.get(stem)?.push(sentence)) index.set(stem, [sentence]);
      }
    }
    return index;
  }
}

/**
 * Cuts a stretch of text wherever a span starts or ends, since spans may overlap and marks may not.
 * @template {Span} T
 * @param {Span} stretch
 * @param {T[]} spans
 * @returns {(Span & { spans: T[] })[]}
 */
export function runsOf(stretch, spans) {
  const inside = spans.filter(({ start, end }) => start < stretch.end && end > stretch.start);
  const edges = inside.flatMap(({ start, end }) => [Math.max(start, stretch.start), Math.min(end, stretch.end)]);
  const cuts = [...new Set([stretch.start, ...edges, stretch.end])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, place) => {
    const start = cuts[place];
    return { start, end, spans: inside.filter((span) => span.start <= start && span.end >= end) };
  });
}
