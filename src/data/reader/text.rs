//! From bytes to UTF-8 with plain line ends, and from that to records.

use std::io::{self, Read};

use csv::{Reader, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The parser reads this many bytes at a time. Its default is slower on large files.
const BUFFER_BYTES: usize = 1 << 16;

/// `input` as UTF-8 in which every line ends with `\n`. UTF-16 is known by its byte-order mark.
pub(super) fn decoded(input: impl Read + Send) -> impl Read + Send {
    let inner = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input);
    PlainLineEnds { inner, last: b'\n' }
}

/// Splits `text` into records of any length, with no special treatment of the first.
pub(super) fn parser<R: Read>(separator: u8, text: R) -> Reader<R> {
    ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .buffer_capacity(BUFFER_BYTES)
        .from_reader(text)
}

/// The line on which the parser's latest record ended, counting from 1.
pub(super) fn last_line<R: Read>(parser: &Reader<R>) -> u64 {
    parser.position().line() - 1
}

/// Ends every line with `\n`, the last one too, so that the parser counts lines as an editor does.
struct PlainLineEnds<R> {
    inner: R,
    /// The latest byte from `inner`.
    last: u8,
}

impl<R> PlainLineEnds<R> {
    /// Turns each `\r\n` and `\r` in `bytes` into `\n`, and gives the new length.
    fn convert(&mut self, bytes: &mut [u8]) -> usize {
        if self.last != b'\r' && !bytes.contains(&b'\r') {
            self.last = bytes.last().copied().unwrap_or(self.last);
            return bytes.len();
        }

        let mut kept = 0;
        for index in 0..bytes.len() {
            let byte = bytes[index];
            let ends_pair = self.last == b'\r' && byte == b'\n';
            bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!ends_pair);
            self.last = byte;
        }
        kept
    }

    /// At the end of the input, writes the line end that the last line may lack. Gives the number of bytes written.
    fn close_last_line(&mut self, buffer: &mut [u8]) -> usize {
        if buffer.is_empty() || matches!(self.last, b'\n' | b'\r') {
            return 0;
        }
        buffer[0] = b'\n';
        self.last = b'\n';
        1
    }
}

impl<R: Read> Read for PlainLineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.inner.read(buffer)?;
            if length == 0 {
                return Ok(self.close_last_line(buffer));
            }

            // Nothing is kept of a lone `\n` after a `\r`, and to return 0 would mean the end of the file.
            let kept = self.convert(&mut buffer[..length]);
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_end_may_be_split_between_two_reads() {
        let pieces = b"a\r".chain(&b"\n"[..]).chain(&b"b\rc"[..]);
        let mut lines = PlainLineEnds {
            inner: pieces,
            last: b'\n',
        };

        let mut text = String::new();
        lines.read_to_string(&mut text).unwrap();
        assert_eq!(text, "a\nb\nc\n");
    }
}
