//! Information on finite alphabets, against known results.

use std::f64::consts::LN_2;

use divgeo::nalgebra::dmatrix;
use divgeo::{ErrorKind, alphabet};

use crate::common::assert_close;

fn binary_entropy(p: f64) -> f64 {
    alphabet::entropy(&[p, 1.0 - p]).unwrap()
}

#[test]
fn the_capacities_of_the_textbook_channels() {
    let symmetric = dmatrix![0.9, 0.1; 0.1, 0.9];
    let z_channel = dmatrix![1.0, 0.0; 0.5, 0.5];
    let erasure_with_useless_input = dmatrix![0.7, 0.3, 0.0; 0.0, 0.3, 0.7; 0.35, 0.3, 0.35];

    for (channel, expected) in [
        (symmetric, LN_2 - binary_entropy(0.1)),
        (z_channel, 1.25f64.ln()),
        (erasure_with_useless_input, 0.7 * LN_2),
    ] {
        let (capacity, _) = alphabet::capacity(&channel).unwrap();
        assert_close(capacity / LN_2, expected / LN_2, 1e-9);
    }
}

#[test]
fn the_rate_of_a_biased_bit_under_hamming_distortion() {
    let hamming = dmatrix![0.0, 1.0; 1.0, 0.0];

    for level in [0.0, 0.01, 0.1, 0.29, 0.3, 0.6] {
        let expected = binary_entropy(0.3) - binary_entropy(f64::min(level, 0.3));
        let rate = alphabet::rate_distortion(&[0.3, 0.7], &hamming, level).unwrap();
        assert!((rate - expected).abs() < 1e-9, "{level}");
    }
}

#[test]
fn sums_take_their_limits_at_zero() {
    let copied_bit = dmatrix![0.5, 0.0; 0.0, 0.5];
    assert_close(
        alphabet::mutual_information(&copied_bit).unwrap(),
        LN_2,
        1e-12,
    );
    assert_eq!(
        alphabet::empirical(&[0, 2, 2, 2], 3).unwrap(),
        [0.25, 0.0, 0.75]
    );

    let p = [0.5, 0.5, 0.0];
    let q = [0.0, 0.5, 0.5];
    assert_eq!(alphabet::kl(&p, &q), Ok(f64::INFINITY));
    assert_eq!(
        alphabet::f_divergence(&p, &q, |t| t * t.ln()),
        Ok(f64::INFINITY)
    );
    let total_variation = alphabet::f_divergence(&p, &q, |t| (t - 1.0).abs() / 2.0);
    assert_close(total_variation.unwrap(), 0.5, 1e-12);
}

#[test]
fn what_is_no_distribution_is_refused() {
    assert!(alphabet::entropy(&[0.5, 0.6]).is_err());
    assert!(alphabet::entropy(&[f64::NAN, 1.0]).is_err());
    assert!(alphabet::kl(&[1.0], &[0.5, 0.5, 0.0]).is_err());

    let too_large = alphabet::empirical(&[0], usize::MAX).unwrap_err();
    assert_eq!(too_large.kind(), ErrorKind::Limit);
}
