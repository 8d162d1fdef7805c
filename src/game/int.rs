//! The arithmetic that the rules are written in, so that one text serves one chick or sixteen.

use fearless_simd::{i16x32, i32x16, mask32x16, prelude::*};
use std::ops::{Add, BitAnd, BitOr, Mul, Not, Shr, Sub};

/// An `i32`, or a vector of them.
pub trait Int:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<i32, Output = Self>
    + Sub<i32, Output = Self>
    + Mul<i32, Output = Self>
    + BitAnd<Output = Self>
    + BitAnd<i32, Output = Self>
    + Shr<u32, Output = Self>
{
    /// A `bool`, or a vector of them.
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;

    /// A constant of the same type.
    fn constant(self, value: i32) -> Self;
    /// `false`, as this type's mask.
    fn never(self) -> Self::Mask;
    /// `self < other`
    fn below(self, other: Self) -> Self::Mask;
    /// `self <= other`
    fn at_most(self, other: Self) -> Self::Mask;
    /// Whether any of `bits` is set.
    fn has(self, bits: i32) -> Self::Mask;
    /// The minimum.
    fn lesser(self, other: Self) -> Self;
    /// The minimum, with negative numbers counted as larger than all others.
    fn lesser_unsigned(self, other: Self) -> Self;
    /// The upper 16 bits, with their sign, times `factor`.
    fn upper_half_times(self, factor: i16) -> Self;
    /// The maximum.
    fn greater(self, other: Self) -> Self;
    /// The absolute value.
    fn magnitude(self) -> Self;
    /// See [`select`].
    fn select(mask: Self::Mask, if_set: Self, if_clear: Self) -> Self;
}

/// `if_set` in the lanes where `mask` holds, and `if_clear` in the others.
#[inline(always)]
pub fn select<N: Int>(mask: N::Mask, if_set: N, if_clear: N) -> N {
    N::select(mask, if_set, if_clear)
}

macro_rules! inlined {
    ($(fn $name:ident($($argument:tt)*) -> $result:ty $body:block)*) => {
        $(#[inline(always)] fn $name($($argument)*) -> $result $body)*
    };
}

impl Int for i32 {
    type Mask = bool;

    inlined! {
        fn constant(self, value: i32) -> Self { value }
        fn never(self) -> bool { false }
        fn below(self, other: Self) -> bool { self < other }
        fn at_most(self, other: Self) -> bool { self <= other }
        fn lesser_unsigned(self, other: Self) -> Self { (self as u32).min(other as u32) as i32 }
        fn upper_half_times(self, factor: i16) -> Self { (self >> 16) * i32::from(factor) }
        fn has(self, bits: i32) -> bool { self & bits != 0 }
        fn lesser(self, other: Self) -> Self { self.min(other) }
        fn greater(self, other: Self) -> Self { self.max(other) }
        fn magnitude(self) -> Self { self.abs() }
        fn select(mask: bool, a: Self, b: Self) -> Self { if mask { a } else { b } }
    }
}

impl<S: Simd> Int for i32x16<S> {
    type Mask = mask32x16<S>;

    inlined! {
        fn constant(self, value: i32) -> Self { Self::splat(self.simd, value) }
        fn never(self) -> Self::Mask { mask32x16::splat(self.simd, false) }
        fn below(self, other: Self) -> Self::Mask { self.simd_lt(other) }
        fn at_most(self, other: Self) -> Self::Mask { self.simd_le(other) }
        fn lesser_unsigned(self, other: Self) -> Self {
            self.cast_unsigned().min(other.cast_unsigned()).cast_signed()
        }
        fn upper_half_times(self, factor: i16) -> Self {
            let factors = self.constant(i32::from(factor) << 16).bitcast::<i16x32<S>>();
            self.bitcast::<i16x32<S>>().pairwise_dot_product(factors)
        }
        fn has(self, bits: i32) -> Self::Mask { (self & bits).simd_ne(0) }
        fn lesser(self, other: Self) -> Self { self.min(other) }
        fn greater(self, other: Self) -> Self { self.max(other) }
        fn magnitude(self) -> Self { self.abs() }
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self { mask.select(a, b) }
    }
}
