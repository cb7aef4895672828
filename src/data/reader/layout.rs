//! Where the needed numbers are in a file.

/// The separators that are tried. Of two that split the header equally, the earlier is taken.
pub(super) const SEPARATORS: [u8; 3] = [b';', b'\t', b','];
/// Stands in where a file has one column, so that a decimal comma does not split it. It is ASCII's unit separator.
pub(super) const NO_SEPARATOR: u8 = 0x1f;

/// Whether this is a separator that files with decimal commas use.
pub(super) fn suits_decimal_commas(separator: u8) -> bool {
    matches!(separator, b';' | b'\t')
}

/// How a file's rows are split, and which of their cells are needed.
pub(super) struct Layout {
    pub separator: u8,
    /// The line of the header, or the one before the first value. The first line is 1.
    pub header_line: u64,
    /// The number of cells in a full row.
    pub width: usize,
    /// The index of each needed cell.
    pub columns: Vec<usize>,
}
