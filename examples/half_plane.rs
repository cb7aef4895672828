//! The normal family is the Poincaré half-plane, in the coordinates (μ/√2, σ) and scaled by √2.

use std::f64::consts::SQRT_2;

use divgeo::{Model, Result};

fn main() -> Result<()> {
    let normal = Model::from_catalogue("normal")?;
    let plane = Model::from_catalogue("half_plane")?;

    for [mu, sigma] in [[3.0, 1.0], [-0.5, 4.0], [40.0, 0.05]] {
        let geodesic = normal
            .at(&[0.0, 1.0])?
            .geodesic(&normal.at(&[mu, sigma])?)?;
        let hyperbolic = plane
            .at(&[0.0, 1.0])?
            .distance(&plane.at(&[mu / SQRT_2, sigma])?)?;
        let formula =
            SQRT_2 * (1.0 + (mu * mu + 2.0 * (sigma - 1.0).powi(2)) / (4.0 * sigma)).acosh();
        println!(
            "From N(0, 1) to N({mu}, {sigma}²): {:.9}, against {:.9} in the half-plane",
            geodesic.length(),
            SQRT_2 * hyperbolic
        );
        assert!(
            (geodesic.length() - formula).abs() < 1e-8
                && (SQRT_2 * hyperbolic - formula).abs() < 1e-8
        );

        // In the half-plane the geodesic is a semicircle about a point of the axis.
        let centre = (mu * mu / 2.0 + sigma * sigma - 1.0) / (SQRT_2 * mu);
        for point in [0.25, 0.5, 0.75].map(|t| geodesic.point(t)) {
            assert!(
                ((point[0] / SQRT_2 - centre).hypot(point[1]) / centre.hypot(1.0) - 1.0).abs()
                    < 1e-8
            );
        }
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
