//! Which forms some models get. `tests/export/` runs their code.
