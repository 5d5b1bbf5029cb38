//! Follows bash's quoting through a script, to say how a value must be written at each point.

#[derive(Debug, PartialEq)]
enum Within {
    Parentheses,
    Backticks,
    Arithmetic {
        open: usize,
    },
    Single,
    /// `$'…'`
    Escapes,
    Double,
    Comment,
    HereDocument(HereDocument),
}

#[derive(Debug, PartialEq)]
struct HereDocument {
    end: String,
    expands: bool,
}

/// Follows a script's quoting.
#[derive(Default)]
pub struct Lexer {
    stack: Vec<Within>,
    /// Here-documents whose text starts at the next line.
    announced: Vec<HereDocument>,
    line: String,
    /// Some of `line` is a value, written out in a quoted here-document.
    line_holds_value: bool,
    pub value_ends_document: bool,
    /// The script's words and operators, with quoted punctuation and comments left out.
    pub bare: String,
    pub substitutes: bool,
    /// The text so far ends in a backslash or `$`, which would join onto a reference.
    pub dangling: Option<char>,
}

impl Lexer {
    pub fn feed(&mut self, mut text: &str) {
        while let Some(next) = text.chars().next() {
            let length = self.advance(text, next);
            self.line.push_str(&text[..length]);
            if next == '\n' {
                self.end_line();
            }
            text = &text[length..];
        }
    }

    /// Takes one token from `rest`, and returns its length.
    fn advance(&mut self, rest: &str, next: char) -> usize {
        let top = self.stack.last();
        let is_code = matches!(top, None | Some(Within::Parentheses | Within::Backticks));
        let expands =
            is_code || matches!(top, Some(Within::Double | Within::HereDocument(HereDocument { expands: true, .. })));
        self.dangling = (matches!(rest, "\\" | "$") && expands).then_some(next);
        if next == '\\' && (expands || top == Some(&Within::Escapes)) {
            return 1 + rest[1..].chars().next().map_or(0, char::len_utf8);
        }
        if let Some(Within::Arithmetic { open }) = self.stack.last_mut() {
            *open = *open + usize::from(next == '(') - usize::from(next == ')');
            if *open == 0 {
                self.stack.pop();
            }
            return next.len_utf8();
        }
        let top = self.stack.last();
        let closes = matches!(
            (top, next),
            (Some(Within::Single | Within::Escapes), '\'')
                | (Some(Within::Double), '"')
                | (Some(Within::Backticks), '`')
                | (Some(Within::Parentheses), ')')
                | (Some(Within::Comment), '\n')
        );
        let starts_word =
            self.line.chars().next_back().is_none_or(|last| last.is_whitespace() || ";&|(".contains(last));
        let (opens, length) = match next {
            _ if closes => (None, 1),
            '$' if expands && rest.starts_with("$((") => (Some(Within::Arithmetic { open: 2 }), 3),
            '$' if expands && rest.starts_with("$(") => (Some(Within::Parentheses), 2),
            '`' if expands => (Some(Within::Backticks), 1),
            _ if !is_code => (None, next.len_utf8()),
            '$' if rest.starts_with("$'") => (Some(Within::Escapes), 2),
            '(' if rest.starts_with("((") => (Some(Within::Arithmetic { open: 2 }), 2),
            '(' => (Some(Within::Parentheses), 1),
            '\'' => (Some(Within::Single), 1),
            '"' => (Some(Within::Double), 1),
            '#' if starts_word => (Some(Within::Comment), 1),
            '<' if rest.starts_with("<<<") => (None, 3),
            '<' if rest.starts_with("<<") => (None, self.announce(rest)),
            _ => (None, next.len_utf8()),
        };
        self.substitutes |= next != '(' && matches!(opens, Some(Within::Parentheses | Within::Backticks));
        let in_word = next.is_alphanumeric() && matches!(self.stack.last(), Some(Within::Single | Within::Double));
        if (is_code && !"'\"#".contains(next)) || in_word || (closes && next == '\n') {
            self.bare.push(next);
        }
        if closes {
            self.stack.pop();
        }
        self.stack.extend(opens);
        length
    }

    fn announce(&mut self, rest: &str) -> usize {
        let word = rest[2..].trim_start_matches('-').trim_start_matches([' ', '\t']);
        let length = word.find(|c: char| c.is_whitespace() || ";&|<>()".contains(c)).unwrap_or(word.len());
        let quotes = ['\'', '"', '\\'];
        self.announced
            .push(HereDocument { end: word[..length].replace(quotes, ""), expands: !word[..length].contains(quotes) });
        rest.len() - word.len() + length
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let holds_value = std::mem::take(&mut self.line_holds_value);
        if let Some(Within::HereDocument(HereDocument { end, .. })) = self.stack.last() {
            let line = line.trim_start_matches('\t').trim_end_matches('\n');
            // Inside `$(…)`, bash also ends a document at `EOF)`.
            self.value_ends_document |= holds_value && (line == end || (self.stack.len() > 1 && line.starts_with(end)));
            if line == end {
                self.stack.pop();
            }
        }
        if !self.announced.is_empty()
            && matches!(self.stack.last(), None | Some(Within::Parentheses | Within::Backticks))
        {
            self.stack.push(Within::HereDocument(self.announced.remove(0)));
        }
    }

    /// How to write, at this point of the script, the `value` that `variable` holds.
    pub fn refer_to(&mut self, variable: &str, value: &str) -> Result<String, &'static str> {
        if matches!(self.stack.last(), Some(Within::HereDocument(HereDocument { expands: false, .. }))) {
            return self.write_out(value);
        }
        self.line.push('_');
        let reference = match self.stack.last() {
            None | Some(Within::Parentheses | Within::Backticks | Within::Comment) => format!("\"${{{variable}}}\""),
            Some(Within::Single) => format!("'\"${{{variable}}}\"'"),
            Some(Within::Escapes) => format!("'\"${{{variable}}}\"$'"),
            // Arithmetic evaluates what a variable holds.
            Some(Within::Arithmetic { .. }) => value.parse::<i64>().map_err(|_| "is not a whole number")?.to_string(),
            Some(Within::Double | Within::HereDocument(_)) => format!("${{{variable}}}"),
        };
        Ok(reference)
    }

    /// A quoted here-document expands no reference, so there the value itself has to stand.
    fn write_out(&mut self, value: &str) -> Result<String, &'static str> {
        if self.stack.contains(&Within::Backticks) && value.contains(['`', '\\']) {
            return Err("cannot stand in a quoted here-document between backticks; use `$(…)`");
        }
        for line in value.split_inclusive('\n') {
            self.line_holds_value = true;
            self.feed(line);
        }
        self.line_holds_value = true;
        Ok(value.to_owned())
    }
}
