//! What was written for version 0.1.0, or stored by it, goes on working.

#[path = "../common/mod.rs"]
mod common;
mod manual;
mod stored_results;

/// That version's examples, as they were. Only the atlas's test differs, since its pages belong to today's version.
#[rustfmt::skip]
mod examples {
    #[expect(dead_code, reason = "its `main` would overwrite today's atlas")]
    mod atlas;
    mod chentsov;
    mod dual_transport;
    mod half_plane;
    #[expect(dead_code, reason = "its `main` would write a picture here")]
    mod perceptron;
    mod quickstart;
    mod sanov;
}
