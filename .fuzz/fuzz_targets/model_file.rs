//! Any text is read as a model or refused, and a model that is read survives being written.
#![no_main]

use divgeo::Model;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Model::from_toml(text) {
        Ok(model) => assert_eq!(
            Model::from_toml(&model.file().to_toml()).map(|again| again.parameters()),
            Ok(model.parameters())
        ),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
