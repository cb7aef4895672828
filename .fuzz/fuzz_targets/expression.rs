//! Any text is parsed or refused, and what is parsed prints as text that parses.
#![no_main]

use divgeo::{ErrorKind, Expr};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text
        .parse::<Expr>()
        .map(|expr| expr.to_string().parse::<Expr>())
    {
        Ok(Err(error)) => assert_eq!(error.kind(), ErrorKind::Limit, "{error}"),
        Ok(Ok(_)) => {}
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
