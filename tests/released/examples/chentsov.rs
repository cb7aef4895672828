//! Chentsov's theorem at work: the Fisher metric is the one that respects what data can tell.

use divgeo::nalgebra::DMatrix;
use divgeo::{Model, ModelBuilder, Result};

fn metric(model: ModelBuilder) -> Result<DMatrix<f64>> {
    model.parameters(["0 < p < 1", "0 < q < 1"]).build()?.at(&[0.3, 0.6])?.metric()
}

fn main() -> Result<()> {
    // Two independent coins.
    let outcomes = || Model::from_probabilities(["p*q", "p*(1 - q)", "(1 - p)*q", "(1 - p)*(1 - q)"]);
    let fisher = metric(outcomes())?;

    println!("Every f-divergence gives f″(1) times the Fisher metric:");
    for (divergence, multiple) in
        [("hellinger", 0.25), ("chi2", 2.0), ("jensen_shannon", 0.25), ("f(t^3 - 3*t + 2)", 6.0)]
    {
        let own = metric(outcomes().divergence(divergence))?;
        println!("  {divergence}: {:.6}", own[(0, 0)] / fisher[(0, 0)]);
        assert!((own - &fisher * multiple).amax() < 1e-12);
    }

    let heads = metric(Model::from_probabilities(["p*q", "p*(1 - q) + (1 - p)*q", "(1 - p)*(1 - q)"]))?;
    let lost = (&fisher - heads).symmetric_eigenvalues();
    println!("Merging two outcomes never adds information. What is lost has eigenvalues {:.4?}.", lost.as_slice());
    assert!(lost.min() > -1e-12 && lost.max() > 0.1);

    // Splitting an outcome by a fair die adds nothing, so the first four are a sufficient statistic for these five.
    let split = metric(Model::from_probabilities(["p*q/6", "5*p*q/6", "p*(1 - q)", "(1 - p)*q", "(1 - p)*(1 - q)"]))?;
    println!("A sufficient statistic keeps it all: the metrics differ by {:.0e}.", (&split - &fisher).amax());
    assert!((split - fisher).amax() < 1e-12);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
