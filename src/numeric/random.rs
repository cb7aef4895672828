//! A seeded generator, so that every run and every machine tests the same points.

/// The SplitMix64 generator (Steele, Lea and Flood, 2014).
pub(crate) struct Random {
    state: u64,
}

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// The next 64 bits. To choose among some items use [`Random::index`]: a cast to `usize` drops half of them on a
    /// 32-bit target, and so chooses another.
    pub(crate) fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);

        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A whole number below `count`, which must not be zero.
    pub(crate) fn index(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    /// A number that is uniform from `low` up to `high`.
    pub(crate) fn between(&mut self, low: f64, high: f64) -> f64 {
        let mantissa = self.bits() >> (u64::BITS - f64::MANTISSA_DIGITS);
        low + (high - low) * mantissa as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_is_that_of_splitmix64() {
        let mut random = Random::new(0);
        assert_eq!(random.bits(), 0xe220_a839_7b1d_cdaf);
        assert_eq!(random.bits(), 0x6e78_9e6a_a1b9_65f4);
    }

    #[test]
    fn an_index_uses_all_the_bits() {
        // The first draw is 16294208416658607535. Its low half, 2065550767, would give 767.
        assert_eq!(Random::new(0).index(1000), 535);
    }
}
