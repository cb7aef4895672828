//! Indented text, with its long lines broken.

/// The columns that a line may take.
pub(super) const WIDTH: usize = 100;
/// The columns of one level of indentation.
const INDENT: usize = 4;
/// A line is not broken before this many of its own columns, so that a long formula does not become a thin one.
const SHORTEST_PIECE: usize = 16;

/// The text of some code.
pub(super) struct Lines {
    text: String,
    comment_mark: &'static str,
    level: usize,
}

impl Lines {
    pub(super) fn new(comment_mark: &'static str, level: usize) -> Self {
        Self {
            text: String::new(),
            comment_mark,
            level,
        }
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    /// Whether `code` needs no break.
    pub(super) fn fits(&self, code: &str) -> bool {
        self.level * INDENT + code.len() <= WIDTH
    }

    pub(super) fn blank(&mut self) {
        self.text.push('\n');
    }

    /// Adds what `write` does, one level deeper.
    pub(super) fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.level += 1;
        write(self);
        self.level -= 1;
    }

    /// Adds `text` as it is, but for indentation.
    pub(super) fn verbatim(&mut self, text: &str) {
        for line in text.lines() {
            self.push(self.level, line);
        }
    }

    /// Adds a statement. It is broken only after an operator, a comma or an opening bracket, where every language
    /// reads on. Python does so only inside brackets.
    pub(super) fn code(&mut self, code: &str) {
        self.broken(code, self.level + 1);
    }

    /// Adds the line that opens a block. What it has beyond one line is set off from the block.
    pub(super) fn opening(&mut self, code: &str) {
        self.broken(code, self.level + 2);
    }

    /// Adds `inner` between `open` and `close`, which have lines to themselves unless all fits on one.
    pub(super) fn bracketed(&mut self, open: &str, inner: &str, close: &str) {
        let whole = format!("{open}{inner}{close}");
        if self.fits(&whole) {
            return self.code(&whole);
        }
        self.code(open);
        self.indented(|lines| lines.broken(inner, lines.level));
        self.code(close.trim_start());
    }

    /// Adds `items` between `open` and `close`, with commas, and each on a line of its own unless all fit on one.
    pub(super) fn one_to_a_line(&mut self, open: &str, items: &[String], close: &str) {
        let whole = format!("{open}{}{close}", items.join(", "));
        if self.fits(&whole) {
            return self.code(&whole);
        }
        self.code(open);
        self.indented(|lines| {
            for (count, item) in (1..).zip(items) {
                lines.code(&format!(
                    "{item}{}",
                    if count < items.len() { "," } else { "" }
                ));
            }
        });
        self.code(close);
    }

    fn broken(&mut self, code: &str, later_level: usize) {
        let mut level = self.level;
        let mut rest = code;
        while let Some(place) = best_break(rest, WIDTH.saturating_sub(level * INDENT)) {
            self.push(level, &rest[..place]);
            rest = rest[place..].trim_start();
            level = later_level;
        }
        self.push(level, rest);
    }

    /// Adds `text`, which may be the user's, as a comment.
    pub(super) fn comment(&mut self, text: &str) {
        self.marked(self.comment_mark, text);
    }

    /// Adds the comment before a definition, if it has one.
    pub(super) fn summary(&mut self, text: &str) {
        if !text.is_empty() {
            self.comment(text);
        }
    }

    /// Adds `text` with `mark` before each line. Later lines keep the first's indentation.
    pub(super) fn marked(&mut self, mark: &str, text: &str) {
        let text = harmless(text);
        let margin = text.len() - text.trim_start().len();
        let gap = if mark.is_empty() {
            0
        } else {
            1 + margin.min(2 * INDENT)
        };
        let start = format!("{mark}{:gap$}", "");
        let room = WIDTH
            .saturating_sub(self.level * INDENT + start.len())
            .max(SHORTEST_PIECE);

        for line in filled(&text, room) {
            self.push(self.level, &format!("{start}{line}"));
        }
    }

    fn push(&mut self, level: usize, line: &str) {
        let line = line.trim_end();
        if !line.is_empty() {
            self.text.extend(std::iter::repeat_n(' ', level * INDENT));
            self.text += line;
        }
        self.text.push('\n');
    }
}

/// `text` without what could end a comment or a string, continue one, or be run inside one: controls, a backslash,
/// and the question marks of C's trigraph for it. Python would take `coding:` near the top for the file's encoding.
pub(super) fn harmless(text: &str) -> String {
    let kept = |c: char| match c {
        '\\' | '?' => ' ',
        '"' => '\'',
        _ if c.is_alphanumeric() || c.is_ascii_graphic() || "–’−·√≤≥′".contains(c) => {
            c
        }
        _ => ' ',
    };
    let text: String = text.chars().map(kept).collect();
    text.replace("coding:", "coding :")
        .replace("coding=", "coding =")
}

/// The words of `text` in lines of up to `room` characters. A longer word is cut.
fn filled(text: &str, room: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();

    for word in text.split_whitespace() {
        let letters: Vec<char> = word.chars().collect();
        for piece in letters.chunks(room) {
            if !line.is_empty() {
                if line.chars().count() + 1 + piece.len() > room {
                    lines.push(std::mem::take(&mut line));
                } else {
                    line.push(' ');
                }
            }
            line.extend(piece);
        }
    }
    lines.push(line);
    lines
}

/// Where to end the first line of `code`, which is ASCII, unless it fits in `room` or cannot be broken. That is at the
/// loosest operator in the fewest brackets, and the last of those.
fn best_break(code: &str, room: usize) -> Option<usize> {
    if code.len() <= room {
        return None;
    }

    let mut depth = 0;
    let mut best: Option<((bool, i32, u8), usize)> = None;
    for (place, letter) in code.char_indices() {
        if place >= room && best.is_some() {
            break;
        }

        let tightness = match letter {
            '(' | '[' | '{' => {
                depth += 1;
                (!code[place + 1..].starts_with(')')).then_some(u8::MAX)
            }
            ')' | ']' | '}' => {
                depth -= 1;
                None
            }
            ' ' => code[..place].rsplit(' ').next().and_then(tightness_after),
            _ => None,
        };
        if let Some(tightness) = tightness {
            let cost = (place < SHORTEST_PIECE, depth, tightness);
            if best.is_none_or(|(least, _)| cost <= least) {
                best = Some((cost, place + 1));
            }
        }
    }
    best.map(|(_, place)| place)
        .filter(|place| *place < code.len())
}

/// How tightly `word` holds what follows it, if a line may end with it.
fn tightness_after(word: &str) -> Option<u8> {
    match word {
        _ if word.ends_with(',') => Some(0),
        "?" | ":" | "else" => Some(1),
        "||" | "|" | "or" => Some(2),
        "&&" | "&" | "and" => Some(3),
        "<" | "<=" | ">" | ">=" | "==" | "!=" => Some(4),
        "+" | "-" => Some(5),
        "*" | "/" => Some(6),
        _ => None,
    }
}
