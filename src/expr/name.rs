//! The names that callers give to symbols.

use std::borrow::Cow;

use super::lexer::is_name;

/// A name as the parser would resolve it, with any index written out: `a[2]` is `a2`, and `a[2]'` is `a2'`.
pub(crate) fn written_out(name: &str) -> Cow<'_, str> {
    let Some((stem, rest)) = name.split_once('[') else {
        return name.into();
    };
    match rest.split_once(']') {
        Some((index, prime @ ("" | "'")))
            if is_name(stem)
                && let Ok(index) = index.trim().parse::<u64>() =>
        {
            format!("{stem}{index}{prime}").into()
        }
        _ => name.into(),
    }
}

/// Whether the parser reads this as one symbol.
pub(super) fn is_symbol(name: &str) -> bool {
    is_name(name.strip_suffix('\'').unwrap_or(name))
}
