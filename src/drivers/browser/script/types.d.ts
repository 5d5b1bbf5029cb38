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
type Purpose = "see" | "inspect" | "click" | "hover" | "check" | "fill" | "select" | "upload" | "drop";

interface Match {
  element: Element;
  /** The first group of the pattern that found it. */
  captured?: string;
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

interface Question {
  target: Level[];
  purpose: Purpose;
  text?: Wanted;
  attribute?: string;
  options?: Wanted[];
}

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

interface Work {
  requests: { method: string; url: string }[];
  timers: number;
  directTimers: number;
  animates: boolean;
  windowsOpened: number;
}

declare const aria: {
  getRole(element: Element): string | null;
  computeAccessibleName(element: Element, options?: { computedStyleSupportsPseudoElements?: boolean }): string;
};

/** Texts that must not show at any moment. Rust declares this ahead of the scripts. */
declare const NEVER: Wanted[];
