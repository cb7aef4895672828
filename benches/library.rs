//! The library's side of the benchmarks. `benches/compare.py` runs it beside the peers; alone, it prints JSON lines.
//!
//! Arguments: a task, or none for all. `distances` takes its ends as a JSON list of `[model, from, to]`.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use divgeo::num_dual::{Dual64, DualNum};
use divgeo::{Data, Divergence, Expr, Kernel, Method, Model, Quantity, Result};
use serde::Deserialize;
use serde_json::json;

const POINTS: usize = 100_000;
const DEFAULT_ENDS: &str = r#"[["gamma", [2, 1], [7, 0.5]], ["beta", [1, 10], [10, 1]]]"#;

/// The median time of `work`, in seconds.
fn seconds<T>(repeats: usize, mut work: impl FnMut() -> T) -> f64 {
    let mut times = Vec::new();
    for _ in 0..repeats {
        let start = Instant::now();
        black_box(work());
        times.push(start.elapsed().as_secs_f64());
    }

    times.sort_by(f64::total_cmp);
    times[repeats / 2]
}

fn nanoseconds_a_point<T>(work: impl FnMut() -> T) -> f64 {
    seconds(31, work) * 1e9 / POINTS as f64
}

/// Numbers spread evenly over `range` by a Weyl sequence, in a different order for each stream.
fn spread(stream: usize, count: usize, range: Range<f64>) -> Vec<f64> {
    let step = [2.0f64, 3.0, 5.0, 7.0, 11.0, 13.0][stream].sqrt();
    let shares = (1..=count).map(|index| (index as f64 * step).fract());
    shares
        .map(|share| range.start + share * (range.end - range.start))
        .collect()
}

/// A model's kernel, with a column of ordinary values for each parameter, and its results there.
struct Workload {
    kernel: Kernel,
    points: Vec<f64>,
    out: Vec<f64>,
}

impl Workload {
    fn of(name: &str) -> Result<Self> {
        let model = Model::from_catalogue(name)?;
        let kernel = model.kernel(&Quantity::DEFAULT)?;

        let mut points = Vec::new();
        for (axis, [low, high]) in model.ranges().into_iter().enumerate() {
            let range = match (low.is_finite(), high.is_finite()) {
                (_, true) => -0.8..0.8,
                (true, false) => 0.5..5.0,
                (false, false) => -2.0..2.0,
            };
            points.extend(spread(axis, POINTS, range));
        }

        let mut out = vec![0.0; kernel.outputs() * POINTS];
        kernel.eval(&points, &mut out)?;
        Ok(Self {
            kernel,
            points,
            out,
        })
    }

    /// The first point and its results, for the peers to be checked against.
    fn first_row(&self) -> Vec<f64> {
        self.points
            .iter()
            .chain(&self.out)
            .copied()
            .step_by(POINTS)
            .collect()
    }
}

fn kernels() -> Result<()> {
    for name in ["normal", "gamma", "bivariate_normal"] {
        let mut work = Workload::of(name)?;
        let first_row = work.first_row();

        let serial = nanoseconds_a_point(|| work.kernel.eval(&work.points, &mut work.out));
        let fill = nanoseconds_a_point(|| black_box(&mut work.out).fill(black_box(1.5)));
        println!(
            "{}",
            json!({ "model": name, "ns": serial, "fill_ns": fill, "first_row": first_row })
        );
    }
    Ok(())
}

fn parallel() -> Result<()> {
    for name in ["beta", "student_t", "von_mises"] {
        let mut work = Workload::of(name)?;
        let serial = nanoseconds_a_point(|| work.kernel.eval(&work.points, &mut work.out));
        let parallel =
            nanoseconds_a_point(|| work.kernel.eval_parallel(&work.points, &mut work.out));
        println!(
            "{}",
            json!({ "model": name, "ns": serial, "parallel_ns": parallel })
        );
    }
    Ok(())
}

fn christoffel() -> Result<()> {
    for (name, point) in [("gamma_mean", [1.7, 2.3]), ("beta", [2.3, 1.7])] {
        let at = Model::from_catalogue(name)?
            .at(&point)?
            .method(Method::Numeric);
        let numeric = at.get(Quantity::Christoffel)?;
        let exact = at
            .clone()
            .method(Method::Symbolic)
            .get(Quantity::Christoffel)?;

        let errors = numeric
            .entries()
            .iter()
            .zip(exact.entries())
            .map(|(a, b)| (a - b).abs());
        let error = errors.fold(0.0, f64::max);
        let time = seconds(101, || at.get(Quantity::Christoffel));
        println!(
            "{}",
            json!({ "model": name, "seconds": time, "error": error })
        );
    }
    Ok(())
}

#[derive(Deserialize)]
struct Ends {
    model: String,
    from: Vec<f64>,
    to: Vec<f64>,
}

fn distances(list: &str) -> Result<()> {
    let list: Vec<Ends> = serde_json::from_str(list).expect("a list of [model, from, to]");
    for ends in list {
        let model = Model::from_catalogue(&ends.model)?;
        let distance = || model.at(&ends.from)?.distance(&model.at(&ends.to)?);
        println!(
            "{}",
            json!({ "model": ends.model, "distance": distance()?, "seconds": seconds(21, distance) })
        );
    }
    Ok(())
}

/// A perceptron with 50 weights, trained on 1,000 rows.
fn network() -> Result<()> {
    let density =
        "normal_pdf(y, c + d*x1 + sum(i in 1..12, v[i]*tanh(a[i]*x1 + b[i]*x2 + w[i])), 1)";
    let model = Model::from_density(density)
        .parameters(["c", "d", "v[1..12]", "a[1..12]", "b[1..12]", "w[1..12]"])
        .covariates(["x1", "x2"])
        .support("y in (-inf, inf)")
        .build()?;

    let x1 = spread(0, 1000, -2.0..2.0);
    let x2 = spread(1, 1000, -2.0..2.0);
    let y = x1.iter().zip(&x2).map(|(a, b)| (a * b).sin()).collect();
    let data = Data::new([("x1", x1), ("x2", x2), ("y", y)])?;
    let optimiser = model.optimiser().data(&data).damping(1e-4).iterations(30);

    let began = Instant::now();
    let descent = optimiser.minimise_log_loss(&spread(2, 50, -1.0..1.0))?;
    let time = began.elapsed().as_secs_f64();

    let steps = descent.path.len() - 1;
    let errors = [0, steps].map(|step| 2.0 * descent.losses[step] - std::f64::consts::TAU.ln());
    println!(
        "{}",
        json!({ "steps": steps, "seconds": time, "squared_errors": errors })
    );
    Ok(())
}

/// KL between two Cauchy distributions.
struct Cauchy;

impl Cauchy {
    const TEXT: &str = "log(((s + s')^2 + (m - m')^2)/(4*s*s'))";
}

impl Divergence for Cauchy {
    fn dimension(&self) -> usize {
        2
    }

    fn between<D: DualNum<Primitive = f64>>(&self, p: &[D], q: &[D]) -> D {
        let spread = (p[1].clone() + &q[1]).powi(2) + (p[0].clone() - &q[0]).powi(2);
        (spread / (p[1].clone() * &q[1] * 4.0)).ln()
    }
}

/// Trees, rules and dual numbers on one divergence, beside the same function written in Rust.
fn trees() -> Result<()> {
    const CALLS: usize = 1000;
    let tree: Expr = Cauchy::TEXT.parse()?;
    let compiled = tree.compile(&["m", "s", "m'", "s'"])?;
    let model = Model::from_divergence(&tree)
        .parameters(["m", "s > 0"])
        .build()?;
    let curvature = model.formulas().get(Quantity::ScalarCurvature)?[[]].eval(&[])?;
    assert!((Cauchy.at(&[0.3, 2.0])?.get(Quantity::ScalarCurvature)?[[]] - curvature).abs() < 1e-9);

    let inputs = [Dual64::new(0.3, 1.0), 2.0.into(), 0.5.into(), 1.5.into()];
    let each_call = |call: &dyn Fn() -> Result<Dual64>| {
        seconds(31, || {
            (0..CALLS).try_for_each(|_| black_box(call()).map(drop))
        }) / CALLS as f64
    };
    let times = json!({
        "by_hand": each_call(&|| Ok(Cauchy.between(black_box(&inputs[..2]), black_box(&inputs[2..])))),
        "compiled": each_call(&|| compiled.eval(black_box(&inputs))),
        "simplify": seconds(101, || tree.simplify()),
        "curvature_from_code": seconds(101, || Cauchy.at(&[0.3, 2.0])?.get(Quantity::ScalarCurvature)),
        "curvature_from_text": seconds(101, || model.at(&[0.3, 2.0])?.get(Quantity::ScalarCurvature)),
    });
    println!("{times}");
    Ok(())
}

fn main() -> Result<()> {
    // Cargo adds flags of its own.
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"))
        .collect();
    let ends = arguments.get(1).map_or(DEFAULT_ENDS, String::as_str);

    let tasks: [(&str, &dyn Fn() -> Result<()>); 6] = [
        ("kernels", &kernels),
        ("parallel", &parallel),
        ("christoffel", &christoffel),
        ("distances", &|| distances(ends)),
        ("network", &network),
        ("trees", &trees),
    ];
    for (name, task) in tasks {
        if arguments.first().is_none_or(|wanted| wanted == name) {
            task()?;
        }
    }
    Ok(())
}
