//! Vectors carried by dual connections along one curve keep their inner product. Under one connection they do not.

use divgeo::nalgebra::DVector;
use divgeo::{Model, Result};

fn main() -> Result<()> {
    let model = Model::from_catalogue("weibull")?;
    let curve = |t: f64| vec![1.0 + 2.0 * t, 2.0 + (3.0 * t).sin()];
    let start = model.at(&curve(0.0))?;
    let end = model.at(&curve(1.0))?;

    let u = DVector::from_vec(vec![1.0, 0.5]);
    let v = DVector::from_vec(vec![-0.3, 2.0]);
    let before = u.dot(&(start.metric()? * &v));
    println!("At the start, ⟨u, v⟩ = {before:.9}");

    let carry = |alpha: f64, vector: &DVector<f64>| -> Result<DVector<f64>> {
        let connection = start.clone().alpha(alpha)?;
        Ok(connection.transport_along(curve, vector.as_slice())?.into())
    };
    for (first, second) in [(1.0, -1.0), (0.4, -0.4), (0.0, 0.0), (1.0, 1.0)] {
        let after = carry(first, &u)?.dot(&(end.metric()? * carry(second, &v)?));
        println!("With α = {first:4} and {second:4}, it ends as {after:.9}");
        assert_eq!((after - before).abs() < 1e-8, first == -second);
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
