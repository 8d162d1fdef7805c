//! The further arithmetic that tiles need, for one chick or sixteen.

use fearless_simd::{i32x16, mask32x16, prelude::*};
use std::ops::{BitOr, Not, Shl, Shr};

use crate::game::int::Int;

/// An [`Int`] that also serves as a set of bits.
pub trait Bits:
    Int
    + BitOr<Output = Self>
    + Not<Output = Self>
    + Shl<u32, Output = Self>
    + Shl<Self, Output = Self>
    + Shr<Self, Output = Self>
{
    /// Whether the mask holds in any lane.
    fn in_any_lane(mask: Self::Mask) -> bool;

    /// Whether it shares a bit with `other`.
    #[inline(always)]
    fn meets(self, other: Self) -> Self::Mask {
        (self & other).has(!0)
    }
}

impl Bits for i32 {
    #[inline(always)]
    fn in_any_lane(mask: bool) -> bool {
        mask
    }
}

impl<S: Simd> Bits for i32x16<S> {
    #[inline(always)]
    fn in_any_lane(mask: mask32x16<S>) -> bool {
        mask.any_true()
    }
}
