//! A cloud, packed so that eight fit one 256-bit vector.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::int::{Int, select};
use super::motion::{BOARD_WIDTH_PX, PX};

/// What a cloud does when the chick comes down on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Launches the chick, and stays.
    White,
    /// Falls apart.
    Gray,
    /// Launches the chick and is gone. Deadly from any other side.
    Storm,
}

/// From the low bits up: `x` (9), one flag a kind while the cloud is there (3), the kind (2),
/// two spare, and the top in pixels (16).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Cloud<N = i32>(pub(crate) N);

impl Cloud {
    const X_BITS: i32 = 0x1ff;
    const PRESENT_BITS: i32 = 7 << Self::PRESENT_SHIFT;
    const TOP_SHIFT: u32 = 16;
    const PRESENT_SHIFT: u32 = 9;
    const KIND_SHIFT: u32 = 12;

    /// Fills slots below every cloud.
    pub(crate) const FAR_BELOW: Self = Self(i32::MIN);
    /// Fills slots above every cloud, and stands for none.
    pub(crate) const FAR_ABOVE: Self = Self((i16::MAX as i32) << Self::TOP_SHIFT);

    /// A cloud with its centre at `x` in `0..360` and a top that fits 16 bits.
    #[inline(always)]
    pub fn new(kind: Kind, x: i32, top_px: i32) -> Self {
        Self(top_px << Self::TOP_SHIFT | (kind as i32) << Self::KIND_SHIFT | Self::flag(kind) | x)
    }

    /// The same, unless it is out of range.
    pub fn checked(kind: Kind, x: i32, top_px: i32) -> Option<Self> {
        let fits = (0..BOARD_WIDTH_PX).contains(&x) && i16::try_from(top_px).is_ok();
        fits.then(|| Self::new(kind, x, top_px))
    }

    #[inline(always)]
    const fn flag(kind: Kind) -> i32 {
        1 << (Self::PRESENT_SHIFT + kind as u32)
    }

    /// What it is, or was before it went.
    pub fn kind(self) -> Kind {
        match self.0 >> Self::KIND_SHIFT & 3 {
            0 => Kind::White,
            1 => Kind::Gray,
            _ => Kind::Storm,
        }
    }

    /// The same cloud, measured from an origin that is `px` higher.
    #[inline(always)]
    pub fn lowered(self, px: i32) -> Self {
        Self(self.0 - (px << Self::TOP_SHIFT))
    }
}

impl<N: Int> Cloud<N> {
    /// Its centre.
    #[inline(always)]
    pub fn x(self) -> N {
        self.0 & Cloud::X_BITS
    }

    /// Its top, in pixels.
    #[inline(always)]
    pub fn top_px(self) -> N {
        self.0 >> Cloud::TOP_SHIFT
    }

    /// Its top, in vertical units.
    #[inline(always)]
    pub fn top(self) -> N {
        self.0.upper_half_times(PX as i16)
    }

    /// Whether it is of this kind and not gone.
    #[inline(always)]
    pub fn is(self, kind: Kind) -> N::Mask {
        self.0.has(Cloud::flag(kind))
    }

    /// `value` if it is of this kind and not gone, and else 0. `value` must be a multiple of 2¹¹.
    #[inline(always)]
    pub fn value_if(self, kind: Kind, value: i32) -> N {
        (self.0 & Cloud::flag(kind)) * (value / Cloud::flag(kind))
    }

    /// Whether it is not gone.
    #[inline(always)]
    pub fn is_present(self) -> N::Mask {
        self.0.has(Cloud::PRESENT_BITS)
    }

    /// Whether coming down on it launches the chick.
    #[inline(always)]
    pub fn launches(self) -> N::Mask {
        self.0.has(Cloud::flag(Kind::White) | Cloud::flag(Kind::Storm))
    }

    /// After the chick has come down on it: gone, unless it is white.
    #[inline(always)]
    pub fn touched(self) -> Self {
        self.touched_if(!self.0.never())
    }

    /// The same, where `mask` holds. It only clears bits, so the compiler can see that the
    /// cloud's position is unchanged, and code that reads the position need not wait for `mask`.
    #[inline(always)]
    pub fn touched_if(self, mask: N::Mask) -> Self {
        let frail = Cloud::flag(Kind::Gray) | Cloud::flag(Kind::Storm);
        Self(self.0 & select(mask, self.0.constant(!frail), self.0.constant(!0)))
    }
}
