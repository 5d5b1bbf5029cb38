//! Reads shell text: which commands it calls, and how each part of it is quoted. Nothing else reads shell text.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use brush_parser::word::{self, ParameterExpr, WordPiece, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, TokenizerOptions};
use regex::Regex;

/// The parser recurses, and its time is exponential in substitutions that are never closed.
const MAX_NESTING: usize = 12;
/// How many closing brackets are tried as the end of one substitution.
const MAX_ENDS_TRIED: usize = 500;
/// Stands around the number of a substitution that is read by itself.
const SET_APART: char = '\u{1}';
/// They stand before or after a command, and are no part of it.
const KEYWORDS: [&str; 14] =
    ["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "{", "}", "time", "coproc"];
const NUMBER_TESTS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

#[derive(Default)]
pub struct Script {
    /// Every simple command, those in substitutions too.
    pub calls: Vec<Call>,
    /// All the text of its words and here-documents.
    pub texts: Vec<(String, Quoting)>,
    /// It puts one command's output into another's words.
    pub substitutes: bool,
    /// It does arithmetic, where bash evaluates what a variable holds.
    pub computes: bool,
    /// Substitutions that were taken out of their words.
    set_apart: Vec<String>,
}

/// One simple command.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// Without their quotes. Expansions stay as they were written.
    pub words: Vec<String>,
    /// Its here-documents and here-strings.
    pub input: Vec<String>,
    pub is_redirected: bool,
    /// Its output goes to the next call.
    pub is_piped: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Quoting {
    Bare,
    Single,
    /// `$'…'`
    Escapes,
    /// Double quotes, or a here-document that expands.
    Double,
    Arithmetic,
    /// A here-document that expands nothing, with the word that ends it.
    Literal {
        end: String,
        within: Within,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Within {
    Script,
    Substitution,
    Backticks,
}

impl Call {
    /// The program and its arguments, without the variables that are set for it.
    pub fn command(&self) -> &[String] {
        let assignments = self.words.iter().take_while(|word| is_assignment(word)).count();
        &self.words[assignments..]
    }

    pub fn program(&self) -> &str {
        self.command().first().map_or("", String::as_str)
    }
}

pub fn is_assignment(word: &str) -> bool {
    let is_a_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_+[]".contains(c));
    word.split_once('=').is_some_and(|(name, _)| is_a_name(name))
}

/// The calls of any text. Bash runs the lines ahead of a mistake, so what cannot be read whole is read line by line.
pub fn calls(text: &str) -> Vec<Call> {
    let split_at_signs = |line: &str| -> Vec<_> {
        let words = |part: &str| part.split_whitespace().map(brush_parser::unquote_str).collect();
        line.split([';', '&', '|', '(', ')', '`']).map(|part| Call { words: words(part), ..Call::default() }).collect()
    };
    let of_line = |line: &str| Script::read(line).map_or_else(|_| split_at_signs(line), |script| script.calls);
    Script::read(text).map_or_else(|_| text.lines().flat_map(of_line).collect(), |script| script.calls)
}

impl Script {
    pub fn read(text: &str) -> Result<Self, String> {
        if nesting(text) > MAX_NESTING {
            return Err(format!("its substitutions nest deeper than the limit of {MAX_NESTING}"));
        }
        let mut script = Self::default();
        // Inside `$(…)`, the tokenizer misses a comment after an odd number of blanks, and then trips over its quotes.
        script.add_commands(&with_even_blanks_before_comments(text), Within::Script)?;
        Ok(script)
    }

    fn add_commands(&mut self, text: &str, within: Within) -> Result<(), String> {
        let tokens = tokenize(text)?;
        let mut rest = &tokens[..];
        let mut call = Call::default();
        // The words up to the next `)` are a pattern of `case` or the items of an array, and no command.
        let mut is_in_list = false;
        while let [token, after @ ..] = rest {
            rest = after;
            let operator = match token {
                Token::Operator(operator, _) => operator.as_str(),
                Token::Word(word, _) => {
                    let plain = self.add_word(word, &Quoting::Bare, within)?;
                    let is_a_keyword = call.words.is_empty() && KEYWORDS.contains(&&**word);
                    // In `2>&1`, the 2 is no argument.
                    let is_a_descriptor = word.parse::<u8>().is_ok() && touches(token, rest, &['<', '>']);
                    if word == "esac" && call.words.is_empty() {
                        is_in_list = false;
                    } else if word == "in" && call.program() == "case" {
                        is_in_list = true;
                        call = Call::default();
                    } else if word == "{" && call.program() == "function" {
                        call = Call::default();
                    } else if !is_in_list && !is_a_keyword && !is_a_descriptor {
                        call.words.push(plain);
                    }
                    continue;
                }
            };
            match (operator, rest) {
                ("(", _) if touches(token, rest, &['(']) && arithmetic_length(rest).is_some() => {
                    let (expression, after) = rest.split_at(arithmetic_length(rest).unwrap_or_default());
                    self.computes = true;
                    for word in expression.iter().filter(|token| matches!(token, Token::Word(..))) {
                        self.add_word(word.to_str(), &Quoting::Arithmetic, within)?;
                    }
                    rest = after;
                }
                ("(", _) if call.words.last().is_some_and(|word| word.ends_with('=')) => is_in_list = true,
                // What stands before `()` is the name of a function.
                ("(", [Token::Operator(next, _), ..]) if next == ")" => call = Call::default(),
                (")", _) if is_in_list => is_in_list = false,
                ("<<" | "<<-", [Token::Word(tag, _), Token::Word(body, _), Token::Word(end, _), after @ ..]) => {
                    call.input.push(self.add_here_document(tag, body, end, within)?);
                    rest = after;
                }
                ("<" | ">", [Token::Operator(..), ..]) => self.substitutes = true,
                (_, [Token::Word(target, _), after @ ..]) if operator.contains(['<', '>']) => {
                    let target = self.add_word(target, &Quoting::Bare, within)?;
                    call.input.extend((operator == "<<<").then_some(target));
                    call.is_redirected = true;
                    rest = after;
                }
                _ => {
                    is_in_list |= matches!(operator, ";;" | ";&" | ";;&");
                    call.is_piped = matches!(operator, "|" | "|&");
                    self.add_call(std::mem::take(&mut call));
                }
            }
        }
        self.add_call(call);
        Ok(())
    }

    fn add_call(&mut self, call: Call) {
        let has = |wanted: &[&str]| call.words.iter().any(|word| wanted.contains(&&**word));
        self.computes |= match call.program() {
            "let" => true,
            "declare" | "local" | "typeset" => has(&["-i"]),
            "[" | "test" => false,
            // After `&&`, the rest of a `[[ … ]]` is a call of its own.
            _ => has(&NUMBER_TESTS),
        };
        if !call.words.is_empty() || call.is_redirected {
            self.calls.push(call);
        }
    }

    fn add_here_document(&mut self, tag: &str, body: &str, end: &str, within: Within) -> Result<String, String> {
        if tag == end {
            return self.add_word(body, &Quoting::Double, within);
        }
        self.texts.push((body.to_owned(), Quoting::Literal { end: end.to_owned(), within }));
        Ok(body.to_owned())
    }

    /// Returns the word without its quotes.
    fn add_word(&mut self, word: &str, quoting: &Quoting, within: Within) -> Result<String, String> {
        let word = self.set_substitutions_apart(word);
        let parse = if *quoting == Quoting::Double { word::parse_heredoc } else { word::parse };
        let pieces = parse(&word, &ParserOptions::default()).map_err(|error| error.to_string())?;
        self.add_pieces(&word, &pieces, quoting, within)
    }

    fn add_pieces(
        &mut self,
        word: &str,
        pieces: &[WordPieceWithSource],
        quoting: &Quoting,
        within: Within,
    ) -> Result<String, String> {
        let mut plain = String::new();
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let written = self.put_back(word.get(*start_index..*end_index).unwrap_or_default());
            plain += &match piece {
                WordPiece::Text(text) => self.add_text(text, quoting),
                WordPiece::SingleQuotedText(text) => self.add_text(text, &Quoting::Single),
                WordPiece::AnsiCQuotedText(text) => self.add_text(text, &Quoting::Escapes),
                WordPiece::EscapeSequence(text) => self.add_text(text.strip_prefix('\\').unwrap_or(text), quoting),
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.add_pieces(word, inner, &Quoting::Double, within)?
                }
                WordPiece::TildeExpansion(_) => self.add_text(&written, quoting),
                WordPiece::ParameterExpansion(expansion) => {
                    if let Some(inside) = written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
                        let after_name = inside.trim_start_matches(|c: char| c.is_alphanumeric() || "_#!".contains(c));
                        self.computes |= matches!(expansion, ParameterExpr::Substring { .. });
                        self.computes |= after_name.starts_with('[');
                        // In a pattern and in its replacement, quotes are quotes even between double ones.
                        let is_a_pattern = matches!(
                            expansion,
                            ParameterExpr::ReplaceSubstring { .. }
                                | ParameterExpr::RemoveSmallestPrefixPattern { .. }
                                | ParameterExpr::RemoveLargestPrefixPattern { .. }
                                | ParameterExpr::RemoveSmallestSuffixPattern { .. }
                                | ParameterExpr::RemoveLargestSuffixPattern { .. }
                        );
                        self.add_word(inside, if is_a_pattern { &Quoting::Bare } else { quoting }, within)?;
                    }
                    written
                }
                WordPiece::CommandSubstitution(inner) => {
                    let within = if within == Within::Script { Within::Substitution } else { within };
                    self.substitutes = true;
                    self.add_commands(&self.put_back(inner), within)?;
                    written
                }
                WordPiece::BackquotedCommandSubstitution(inner) => {
                    self.substitutes = true;
                    self.add_commands(&self.put_back(inner), Within::Backticks)?;
                    written
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.computes = true;
                    self.add_word(&self.put_back(&expression.value), &Quoting::Arithmetic, within)?;
                    written
                }
            };
        }
        Ok(plain)
    }

    fn add_text(&mut self, text: &str, quoting: &Quoting) -> String {
        let text = self.put_back(text);
        self.texts.push((text.clone(), quoting.clone()));
        text
    }

    /// The parser of words knows neither here-documents nor `case`, and would end `$(…)` at their quotes and brackets.
    fn set_substitutions_apart(&mut self, word: &str) -> String {
        if !word.contains("<<") && !word.contains("case ") {
            return word.to_owned();
        }
        let mut shortened = String::new();
        let mut rest = word;
        while let Some((before, after)) = rest.split_once("$(") {
            shortened.extend([before, "$("]);
            let mut ends = after.match_indices(')').map(|(end, _)| end).take(MAX_ENDS_TRIED);
            let end = if after.starts_with('(') { None } else { ends.find(|end| is_complete(&after[..*end])) };
            if let Some(end) = end {
                _ = write!(shortened, "{SET_APART}{}{SET_APART}", self.set_apart.len());
                self.set_apart.push(after[..end].to_owned());
            }
            rest = &after[end.unwrap_or(0)..];
        }
        shortened + rest
    }

    fn put_back(&self, text: &str) -> String {
        let original = |(position, part): (usize, &str)| {
            let index = part.parse::<usize>().ok().filter(|_| position % 2 == 1);
            index.and_then(|index| self.set_apart.get(index)).map_or(part, String::as_str).to_owned()
        };
        text.split(SET_APART).enumerate().map(original).collect()
    }
}

fn with_even_blanks_before_comments(text: &str) -> Cow<'_, str> {
    static BLANKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([^\\ \t])[ \t]+#").expect("the pattern is valid"));
    if text.contains("$(") { BLANKS.replace_all(text, "$1  #") } else { text.into() }
}

fn tokenize(text: &str) -> Result<Vec<Token>, String> {
    brush_parser::uncached_tokenize_str(text, &TokenizerOptions::default()).map_err(|error| error.to_string())
}

fn nesting(text: &str) -> usize {
    let mut depth = 0_usize;
    let depth_after = |pair: &[u8]| {
        depth = match pair {
            b"$(" | b"${" | b"$[" => depth + 1,
            [_, b')' | b'}' | b']'] => depth.saturating_sub(1),
            _ => depth,
        };
        depth
    };
    text.as_bytes().windows(2).map(depth_after).max().unwrap_or(0)
}

/// Whether an operator that starts with one of these `signs` follows `token` with no space between.
fn touches(token: &Token, rest: &[Token], signs: &[char]) -> bool {
    matches!(rest.first(), Some(Token::Operator(next, span))
        if next.starts_with(signs) && span.start.index == token.location().end.index)
}

/// How many of the tokens after a first `(` belong to its `((…))`. `None` for subshells, as in `((a) | b)`.
fn arithmetic_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let inner_end = tokens.iter().position(|token| {
        depth += i32::from(token.to_str() == "(") - i32::from(token.to_str() == ")");
        depth == 0
    })?;
    (tokens.get(inner_end + 1)?.to_str() == ")").then_some(inner_end + 2)
}

/// Whether it leaves no quote, here-document, bracket or `case` open.
fn is_complete(text: &str) -> bool {
    let Ok(tokens) = tokenize(text) else { return false };
    let count = |wanted: &str| tokens.iter().filter(|token| token.to_str() == wanted).count();
    let cases = tokens.windows(3).filter(|three| three[0].to_str() == "case" && three[2].to_str() == "in").count();
    count("(") <= count(")") && cases <= count("esac")
}
