// The messages between Rust and the page. `../protocol.rs` is the other side.

/** Plain text, or a pattern in JavaScript's dialect. */
type Wanted = { plain: string } | { equals: string } | { pattern: string };

/** One level of a target. A target is a list of them, outermost first. */
interface Level {
  words?: Wanted;
  role?: string;
  name?: Wanted;
  label?: Wanted;
  placeholder?: Wanted;
  text?: Wanted;
  testid?: string;
  css?: string;
  nth?: number;
}

/** What the target is for, which decides what a plain string means. */
type Purpose =
  "see" | "inspect" | "click" | "hover" | "check" | "fill" | "select" | "option" | "reopen" | "upload" | "drop";

interface Match {
  element: Element;
  /** The first group of the pattern that found it. */
  captured?: string;
  /** Where the words stand, if it was found by its text. */
  span?: Span;
}

/**
 * Text is read twice: `written` follows the markup, and `shown` the screen, with `text-transform`,
 * generated content and a space wherever there is a visible gap. Either may match.
 */
interface Reading {
  text: string;
  pieces: Piece[];
}

interface Piece {
  start: number;
  element: Element;
  /** A caption or generated text has none. */
  node?: Text;
  /** `::before` or `::after`, for generated text. */
  pseudo?: string;
}

interface Span {
  reading: Reading;
  start: number;
  end: number;
}

interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

interface Point {
  x: number;
  y: number;
}

interface AskedTraits {
  attributes: string[];
  /** `spelling` is how the step writes the value. */
  styles: { name: string; spelling?: string }[];
}

interface Question {
  target: Level[];
  purpose: Purpose;
  text?: Wanted;
  attribute?: string;
  traits?: AskedTraits;
  /** One for each match. */
  texts: Wanted[];
  options?: Wanted[];
  /** What is found is followed under this number. */
  step?: number;
  inFrames: boolean;
  /** Which matches a person must be able to read. */
  readable?: "any" | { all: number };
}

/** Why a person cannot read a match. */
type Flaw =
  | { kind: "covered"; tag: string; by: string }
  | { kind: "faint"; tag: string }
  | { kind: "not_loaded"; tag: string; source: string };

type Obstacle =
  | { kind: "disabled" | "moving" | "unreachable" | "readonly" | "unsuitable" }
  | { kind: "covered"; by: string }
  | { kind: "no_option"; options: string[] };

/** A target as a manifest spells it. */
type Written = string | { role?: string; name?: string; testid?: string; css?: string; nth?: number; in?: string };

interface OutlineLine {
  /** Empty for plain text. */
  role: string;
  text: string;
  isAside: boolean;
  value?: string;
  checked?: boolean | null;
  disabled?: boolean;
  css?: string;
  target?: { verb: string; target: Written };
}

/** Which timers count as work. */
interface Horizon {
  /** Also those of up to five seconds that actions began. */
  isLate: boolean;
  /** Only those that actions began. */
  isRestless: boolean;
  /** Of the late ones, only those whose cause lies between these moments. */
  since?: number;
  until?: number;
}

interface Work {
  requests: { method: string; url: string }[];
  /** The addresses of answers whose bodies nothing is reading. */
  unread: string[];
  timers: number;
  /** In how many milliseconds the next timer is due at which the clock has to stop. */
  nextTimer: number | null;
  hasLateTimers: boolean;
  /** Something is on its way that moving the clock would not bring sooner. */
  isWaiting: boolean;
  awaitsFrame: boolean;
  animates: boolean;
  lastRun: number;
  windowsOpened: number;
}

/** Why some code runs. `../lasting/rules.rs` explains the fields. */
interface Cause {
  at: number;
  isAnswer: boolean;
  isRefusal: boolean;
  byAction: boolean;
  waited: number;
  earlier: number;
  /** How many timers have handed it on. */
  hops: number;
  /** The delay of the last of them. */
  period: number | null;
  /** A loop has handed it on. */
  isBeat: boolean;
  draws: Cause | null;
}

/** What the hooks did to let time pass: ran a timer, found that the last one made a request, or came to the end. */
type Beat = "interval" | "timeout" | "requested" | "over";

/** An entry of the page's storage. Null removes it. */
interface StorageEntry {
  name: string;
  value: string | null;
  isOfTheSession: boolean;
}

interface Lapse {
  cause: Cause | null;
  hasMoved: boolean;
}

interface Mark {
  seenAt: number;
  addedAt: number;
  changedAt: number;
  actedAt: number;
}

declare const aria: {
  getRole(element: Element): string | null;
  computeAccessibleName(element: Element, options?: { computedStyleSupportsPseudoElements?: boolean }): string;
};

/** Texts that must not show at any moment. Rust declares this ahead of the scripts. */
declare const NEVER: Wanted[];
