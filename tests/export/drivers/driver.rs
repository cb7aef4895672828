//! Does one job at each call of `run`. The modules and `main` are added at the end.

trait Entries {
    fn entries(&self) -> Vec<f64>;
}

impl Entries for f64 {
    fn entries(&self) -> Vec<f64> {
        vec![*self]
    }
}

impl<T: Entries, const N: usize> Entries for [T; N] {
    fn entries(&self) -> Vec<f64> {
        self.iter().flat_map(T::entries).collect()
    }
}

fn run(job: usize, arguments: usize, function: &dyn Fn(&[f64]) -> Vec<f64>) {
    let bytes = std::fs::read(format!("{job}.in")).unwrap();
    let words = bytes.as_chunks().0.iter().copied();
    let numbers: Vec<f64> = words.map(f64::from_ne_bytes).collect();

    let values = numbers.chunks(arguments).flat_map(function);
    let bytes: Vec<u8> = values.flat_map(f64::to_ne_bytes).collect();
    std::fs::write(format!("{job}.out"), bytes).unwrap();
}
