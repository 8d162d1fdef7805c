//! The arithmetic that the rules are written in, so that one text serves one chick or sixteen.

use fearless_simd::{i32x16, mask32x16, prelude::*};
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
    type Flag: Copy
        + BitAnd<Output = Self::Flag>
        + BitOr<Output = Self::Flag>
        + Not<Output = Self::Flag>;

    /// A constant of the same type.
    fn constant(self, value: i32) -> Self;
    /// `false`, as this type's flag.
    fn never(self) -> Self::Flag;
    /// `self < other`
    fn below(self, other: Self) -> Self::Flag;
    /// `self <= other`
    fn at_most(self, other: Self) -> Self::Flag;
    /// Whether any of `bits` is set.
    fn has(self, bits: i32) -> Self::Flag;
    /// The minimum.
    fn lesser(self, other: Self) -> Self;
    /// The maximum.
    fn greater(self, other: Self) -> Self;
    /// The absolute value.
    fn magnitude(self) -> Self;
    /// `other` where `flag` holds, and else `self`.
    fn unless(self, flag: Self::Flag, other: Self) -> Self;
}

macro_rules! inlined {
    ($(fn $name:ident($($argument:tt)*) -> $result:ty $body:block)*) => {
        $(#[inline(always)] fn $name($($argument)*) -> $result $body)*
    };
}

impl Int for i32 {
    type Flag = bool;

    inlined! {
        fn constant(self, value: i32) -> Self { value }
        fn never(self) -> bool { false }
        fn below(self, other: Self) -> bool { self < other }
        fn at_most(self, other: Self) -> bool { self <= other }
        fn has(self, bits: i32) -> bool { self & bits != 0 }
        fn lesser(self, other: Self) -> Self { self.min(other) }
        fn greater(self, other: Self) -> Self { self.max(other) }
        fn magnitude(self) -> Self { self.abs() }
        fn unless(self, flag: bool, other: Self) -> Self { if flag { other } else { self } }
    }
}

impl<S: Simd> Int for i32x16<S> {
    type Flag = mask32x16<S>;

    inlined! {
        fn constant(self, value: i32) -> Self { Self::splat(self.simd, value) }
        fn never(self) -> Self::Flag { mask32x16::splat(self.simd, false) }
        fn below(self, other: Self) -> Self::Flag { self.simd_lt(other) }
        fn at_most(self, other: Self) -> Self::Flag { self.simd_le(other) }
        fn has(self, bits: i32) -> Self::Flag { (self & bits).simd_ne(0) }
        fn lesser(self, other: Self) -> Self { self.min(other) }
        fn greater(self, other: Self) -> Self { self.max(other) }
        fn magnitude(self) -> Self { self.abs() }
        fn unless(self, flag: Self::Flag, other: Self) -> Self { flag.select(other, self) }
    }
}
