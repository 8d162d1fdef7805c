//! Sets of positions round the board, as bits.

/// Up to `64 * WORDS` spots on a ring.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spots<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Spots<WORDS> {
    pub const NONE: Self = Self([0; WORDS]);

    pub fn of(spots: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::NONE;
        for spot in spots {
            set.0[spot / 64] |= 1 << (spot % 64);
        }
        set
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline(always)]
    pub fn within(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    /// Turned up by `by` on a ring of `count`, with `0 < by < count`. Leaves bits above the ring.
    #[inline(always)]
    pub fn turned(self, by: usize, count: usize) -> Self {
        let back = count - by;
        if WORDS == 1 {
            return Self([self.0[0] << by | self.0[0] >> back; WORDS]);
        }
        let word = |index: usize| u128::from(self.0.get(index).copied().unwrap_or(0));
        let pair = |low: usize| word(low.wrapping_add(1)) << 64 | word(low);
        Self(std::array::from_fn(|index| {
            let up = pair(index.wrapping_sub(by / 64 + 1)) << (by % 64) >> 64;
            let down = pair(index + back / 64) >> (back % 64);
            (up | down) as u64
        }))
    }
}
