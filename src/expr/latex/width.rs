//! How wide a formula is once TeX has set it, in ems of Computer Modern. The estimate errs on the wide side.

use crate::expr::greek;

const LETTER: f64 = 0.54;
const WIDE_LETTER: f64 = 0.82;
const GREEK_LETTER: f64 = 0.63;
/// A digit, or a letter of upright text.
const DIGIT: f64 = 0.5;
const BRACKET: f64 = 0.39;
const PUNCTUATION: f64 = 0.3;
/// A sign such as + or =, without the space around it.
const SIGN: f64 = 0.78;
const THIN_SPACE: f64 = 0.17;
/// The space on both sides of a sign, which a script does not have.
const SPACE_AROUND_SIGN: f64 = 0.5;
/// What a bracket that grows adds to a plain one.
const GROWTH: f64 = 0.38;
/// A root, an integral or a sum, without its limits.
const LARGE_SIGN: f64 = 1.2;
/// The space beside a fraction, both sides together.
const FRACTION_MARGIN: f64 = 0.24;
/// A script's letters, as a share of the size of those on the line.
const SCRIPT: f64 = 0.8;
const SCRIPT_MARGIN: f64 = 0.05;
/// The gap between the columns of a matrix or of cases, and their brackets together.
const COLUMN_GAP: f64 = 1.0;
const ARRAY_BRACKETS: f64 = 1.9;

/// The width of `tex`, which is in math mode and was written by this crate.
pub(crate) fn width(tex: &str) -> f64 {
    let mut reader = Reader {
        rest: tex,
        is_script: false,
    };
    reader.row()
}

/// The width of words outside math mode.
pub(crate) fn text_width(text: &str) -> f64 {
    DIGIT * text.chars().count() as f64
}

struct Reader<'t> {
    rest: &'t str,
    is_script: bool,
}

impl<'t> Reader<'t> {
    fn takes(&mut self, prefix: &str) -> bool {
        let after = self.rest.strip_prefix(prefix);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn next_character(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let first = characters.next();
        self.rest = characters.as_str();
        first
    }

    /// Up to the end of a group or a cell.
    fn row(&mut self) -> f64 {
        let mut total = 0.0;
        while !self.rest.is_empty()
            && !["}", "&", r"\\", r"\end"]
                .iter()
                .any(|end| self.rest.starts_with(end))
        {
            total += self.item();
        }
        total
    }

    fn item(&mut self) -> f64 {
        match self.next_character() {
            None | Some(' ') => 0.0,
            Some('{') => {
                let inside = self.row();
                self.takes("}");
                inside
            }
            Some('\\') => self.command(),
            Some('^' | '_') => {
                let first = self.script();
                let is_stacked = self.takes("^") || self.takes("_");
                let second = if is_stacked { self.script() } else { 0.0 };
                first.max(second) + SCRIPT_MARGIN
            }
            Some('+' | '-' | '=' | '<' | '>') => self.sign(),
            Some('(' | ')') => BRACKET,
            Some(',') => PUNCTUATION + THIN_SPACE,
            Some('\'' | '!' | '.' | '[' | ']') => PUNCTUATION,
            Some('0'..='9' | '/') => DIGIT,
            Some('m' | 'w' | 'A'..='Z') => WIDE_LETTER,
            Some(_) => LETTER,
        }
    }

    fn sign(&self) -> f64 {
        SIGN + if self.is_script {
            0.0
        } else {
            SPACE_AROUND_SIGN
        }
    }

    fn script(&mut self) -> f64 {
        let was_script = std::mem::replace(&mut self.is_script, true);
        let full_size = self.item();
        self.is_script = was_script;
        SCRIPT * full_size
    }

    /// What follows a backslash: some letters, or one other character.
    fn command_name(&mut self) -> &'t str {
        let is_letter = |c: char| c.is_ascii_alphabetic();
        let after = match self.rest.strip_prefix(|c| !is_letter(c)) {
            Some(after) => after,
            None => self.rest.trim_start_matches(is_letter),
        };
        let name = &self.rest[..self.rest.len() - after.len()];
        self.rest = after;
        name
    }

    fn command(&mut self) -> f64 {
        match self.command_name() {
            "frac" => self.item().max(self.item()) + FRACTION_MARGIN,
            "binom" => self.item().max(self.item()) + 2.0 * (BRACKET + GROWTH),
            "begin" => self.array(),
            "mathrm" | "mathit" | "text" | "textit" | "tilde" | "displaystyle" => 0.0,
            "left" | "right" | "biggl" | "biggr" | "bigg" => GROWTH,
            "bigl" | "bigr" | "big" | "," => THIN_SPACE,
            ";" | " " | "lvert" | "rvert" => BRACKET,
            "sqrt" | "int" | "sum" | "infty" | "quad" | "dots" => LARGE_SIGN,
            "times" | "cdot" | "le" | "ge" | "ne" | "in" | "pm" | "mp" | "to" => self.sign(),
            "partial" => GREEK_LETTER,
            name if greek::lettered(name).is_some() && name.starts_with(char::is_uppercase) => {
                WIDE_LETTER
            }
            name if greek::lettered(name).is_some() => GREEK_LETTER,
            name => text_width(name),
        }
    }

    /// An environment of rows and columns, from its name to its end.
    fn array(&mut self) -> f64 {
        self.item();

        let mut columns: Vec<f64> = Vec::new();
        let mut column = 0;
        loop {
            let cell = self.row();
            match columns.get_mut(column) {
                Some(widest) => *widest = widest.max(cell),
                None => columns.push(cell),
            }

            if self.takes("&") {
                column += 1;
            } else if self.takes(r"\\") {
                column = 0;
                // The extra space between rows.
                if self.takes("[") {
                    self.rest = self.rest.split_once(']').map_or("", |(_, after)| after);
                }
            } else {
                break;
            }
        }
        self.takes(r"\end");
        self.item();

        let gaps = COLUMN_GAP * (columns.len() - 1) as f64;
        columns.iter().sum::<f64>() + gaps + ARRAY_BRACKETS
    }
}
