//! Sanov's exponent against exact probabilities: how unlikely is it that n throws of a die average 4.5 or more?

use divgeo::{Model, Result, alphabet};

/// The probability that `throws` throws add up to `least` or more, by convolving one throw after another.
fn tail_probability(throws: usize, least: usize) -> f64 {
    let mut by_total = vec![1.0];
    for _ in 0..throws {
        let mut next = vec![0.0; by_total.len() + 6];
        for (total, probability) in by_total.iter().enumerate() {
            for face in 1..=6 {
                next[total + face] += probability / 6.0;
            }
        }
        by_total = next;
    }
    by_total[least..].iter().sum()
}

fn main() -> Result<()> {
    let die = Model::from_density("exp(t*k)")
        .parameters(["t"])
        .support("k in 1..6")
        .normalize()
        .build()?;
    let projection = die.at(&[0.0])?.project(&["k >= 4.5"])?;
    let exponent = projection.divergence;

    let weights =
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|face| (projection.multipliers[0] * face).exp());
    let tilted = weights.map(|weight| weight / weights.iter().sum::<f64>());
    println!("The nearest such die is {tilted:.3?}, at the exponent {exponent:.5}.");
    assert!((alphabet::kl(&tilted, &[1.0 / 6.0; 6])? - exponent).abs() < 1e-9);

    println!("   n  -log(P)/n");
    let mut gap = f64::INFINITY;
    for n in [4, 8, 16, 32, 64] {
        let rate = -tail_probability(n, 9 * n / 2).ln() / n as f64;
        println!("{n:4}  {rate:.5}");

        // The rate falls to the exponent from above, about as log(n)/n.
        assert!(rate > exponent && rate - exponent < 0.7 * gap);
        gap = rate - exponent;
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
