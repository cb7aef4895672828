//! Sanov's exponent against exact probabilities: how unlikely is it that n throws of a die average 4.5 or more?

use divgeo::{Model, Result, alphabet};

/// The probability of each type, which is a list of counts, summed over those whose total is `least` or more.
fn probability(face: usize, left: usize, least: isize, log_factorials: &[f64], log_weight: f64) -> f64 {
    if face == 1 {
        return if left as isize >= least { (log_weight - log_factorials[left]).exp() } else { 0.0 };
    }
    let counts = (0..=left).filter(|count| (count * face + (left - count) * (face - 1)) as isize >= least);
    counts
        .map(|count| {
            probability(
                face - 1,
                left - count,
                least - (count * face) as isize,
                log_factorials,
                log_weight - log_factorials[count],
            )
        })
        .sum()
}

fn main() -> Result<()> {
    let die = Model::from_density("exp(t*k)").parameters(["t"]).support("k in 1..6").normalize().build()?;
    let projection = die.at(&[0.0])?.project(&["k >= 4.5"])?;
    let weights: Vec<f64> = (1..=6).map(|k| (projection.multipliers[0] * f64::from(k)).exp()).collect();
    let tilted: Vec<f64> = weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
    println!("The nearest such die is {tilted:.3?}, at the exponent {:.5}.", projection.divergence);
    assert!((alphabet::kl(&tilted, &[1.0 / 6.0; 6])? - projection.divergence).abs() < 1e-9);

    let mut gap = f64::INFINITY;
    println!("   n  -log(P)/n");
    for n in [4, 8, 16, 32, 64] {
        let log_factorials: Vec<f64> = (0..=n).map(|k| (1..=k).map(|j| (j as f64).ln()).sum()).collect();
        let rate = -probability(6, n, 9 * n as isize / 2, &log_factorials, log_factorials[n] - n as f64 * 6f64.ln())
            .ln()
            / n as f64;
        println!("{n:4}  {rate:.5}");
        // The rate falls to the exponent from above, about as log(n)/n.
        assert!(rate > projection.divergence && rate - projection.divergence < 0.7 * gap);
        gap = rate - projection.divergence;
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
