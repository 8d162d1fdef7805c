//! Sets of positions round the board, as bits.

/// Up to `64 * WORDS` spots on a ring.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spots<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Spots<WORDS> {
    pub const NONE: Self = Self([0; WORDS]);

    /// The spots below `count`, which is less than `64 * WORDS`.
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        match WORDS {
            1 => Self([(1 << count) - 1; WORDS]),
            2 => Self::of_pair((1 << count) - 1),
            _ => Self(std::array::from_fn(|word| {
                !u64::MAX.unbounded_shl(count.saturating_sub(64 * word) as u32)
            })),
        }
    }

    #[inline(always)]
    fn of_pair(bits: u128) -> Self {
        Self(std::array::from_fn(|word| bits.unbounded_shr(64 * word as u32) as u64))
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

    /// Turned up by `by` on a ring of `count` spots. `by` is at most `count`.
    #[inline(always)]
    pub fn turned(self, by: usize, count: usize) -> Self {
        let back = count - by;
        let word = |index: usize| u128::from(self.0.get(index).copied().unwrap_or(0));
        let pair = |low: usize| word(low.wrapping_add(1)) << 64 | word(low);
        let turned = match WORDS {
            1 => Self([self.0[0] << by | self.0[0] >> back; WORDS]),
            2 => Self::of_pair(pair(0) << by | pair(0) >> back),
            _ => Self(std::array::from_fn(|index| {
                let up = pair(index.wrapping_sub(by / 64 + 1)) << (by % 64) >> 64;
                let down = pair(index + back / 64) >> (back % 64);
                (up | down) as u64
            })),
        };
        turned.within(Self::first(count))
    }
}
