//! Whole-number draws that are the same on every platform and in every release.

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// `SplitMix64`'s output function: a bijection in which each bit depends on every other.
#[inline(always)]
fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// Word `index` of the stream that starts at `key`, which must itself be well mixed.
#[inline(always)]
pub fn nth(key: u64, index: u64) -> u64 {
    scramble(key.wrapping_add(index.wrapping_add(1).wrapping_mul(GOLDEN_RATIO)))
}

/// Word `index` of the stream that `seed` names. Nearby seeds give unrelated streams.
#[inline(always)]
pub fn hash(seed: u64, index: u64) -> u64 {
    nth(nth(seed, 0), index)
}

/// A random word, read as a fraction from which several small draws are taken in turn.
#[derive(Debug, Clone, Copy)]
pub struct Draws(pub u64);

impl Draws {
    /// A draw from `0..count`. The bias is the product of all counts so far, over 2⁶⁴.
    #[inline(always)]
    pub fn below(&mut self, count: u64) -> u64 {
        let product = u128::from(self.0) * u128::from(count);
        self.0 = product as u64;
        (product >> 64) as u64
    }

    /// A draw from `low..=high`.
    #[inline(always)]
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        low + self.below(u64::from((high - low + 1) as u32)) as i32
    }

    /// What is left, in `0.0..1.0`.
    #[inline(always)]
    pub fn fraction(self) -> f64 {
        (self.0 >> 11) as i64 as f64 / (1u64 << 53) as f64
    }
}
