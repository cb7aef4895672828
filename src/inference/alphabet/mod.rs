//! Information on finite alphabets, in nats, with 0 log 0 = 0.
//!
//! A distribution is a slice of probabilities, which must not be negative and must sum to 1 within 10⁻⁹. A channel has a
//! row for each input, which is a distribution on the outputs.
//!
//! ```
//! use divgeo::alphabet;
//!
//! let observed = alphabet::empirical(&[0, 1, 1, 1], 2)?;
//! let fair = [0.5, 0.5];
//! let lost = alphabet::entropy(&fair)? - alphabet::entropy(&observed)?;
//! assert!((alphabet::kl(&observed, &fair)? - lost).abs() < 1e-15);
//! # Ok::<(), divgeo::Error>(())
//! ```

mod blahut_arimoto;
mod capacity;
mod measures;
mod rate_distortion;

pub use capacity::capacity;
pub use measures::{empirical, entropy, f_divergence, kl, mutual_information};
pub use rate_distortion::rate_distortion;
