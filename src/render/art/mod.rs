//! The pictures, at the canvas's scale. What is solid in the game fills its hit box and no more.

mod brush;
mod chick;
mod clouds;
mod glyphs;
mod patterns;
mod sky;
mod themed;
mod tiles;

use tiny_skia::Pixmap;

use super::scene::{Look, Posture, Prop, REMNANT_TICKS, Scene};
use crate::game::Kind;
use crate::game::motion::{BOARD_WIDTH_PX, CHICK_SIZE_PX};
use crate::game::tiles::TILE_PX;
use clouds::{REMNANT_FRAMES, SPREAD_PX, STORM_FRAMES};
pub use glyphs::{GLYPH_ADVANCE_PX, METRES_GLYPH};
pub use patterns::{PATTERNS, WAVES};
pub use sky::day_sky_row;
pub use themed::SHAPES;

const FLICKER_TICKS: u32 = 8;

/// What a picture shows. The themed ones are gray, and take their colours as they are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    White,
    Gray,
    Storm,
    ThemedWhite,
    ThemedGray,
    ThemedStorm,
    GrayRemnant,
    StormRemnant,
    ThemedRemnant,
    Solid,
    Goal,
    Chick,
    ThemedChick,
    Glyph,
    DaySky,
    NightSky,
    Pattern,
}

/// Names one picture.
#[derive(Debug, Clone, Copy)]
pub struct Art {
    pub subject: Subject,
    /// Which of the subject's frames, shapes, poses, glyphs or patterns.
    variant: u8,
    /// Of the whole picture, or for a cloud of odd width one less.
    width_px: i32,
}

impl Art {
    pub const DAY_SKY: Self = Self::new(Subject::DaySky, 0, BOARD_WIDTH_PX);
    pub const NIGHT_SKY: Self = Self::new(Subject::NightSky, 0, BOARD_WIDTH_PX);
    /// How many bits [`Self::id`] has.
    pub const ID_BITS: u32 = 22;

    #[inline(always)]
    const fn new(subject: Subject, variant: u8, width_px: i32) -> Self {
        Self { subject, variant, width_px }
    }

    #[inline(always)]
    pub fn prop(scene: &Scene, prop: &Prop) -> Self {
        let width_px = scene.cloud_width_px;
        match prop.look {
            Look::Cloud(kind) => {
                let subject = [Subject::White, Subject::Gray, Subject::Storm][kind as usize];
                // Offset by `x`, so that storms do not flash in step.
                let flash = (scene.clock / FLICKER_TICKS + prop.x as u32) % STORM_FRAMES;
                Self::new(subject, u8::from(kind == Kind::Storm) * flash as u8, width_px)
            }
            Look::Remnant(kind, age) => {
                let subject =
                    if kind == Kind::Storm { Subject::StormRemnant } else { Subject::GrayRemnant };
                let frame = age * REMNANT_FRAMES / REMNANT_TICKS;
                Self::new(subject, frame as u8, width_px + 2 * SPREAD_PX)
            }
            Look::Solid => Self::new(Subject::Solid, 0, TILE_PX),
            Look::Goal => Self::new(Subject::Goal, 0, TILE_PX),
        }
    }

    /// A cloud or its remnant in a theme, where clouds of its kind have `shape`.
    #[inline(always)]
    pub fn themed_prop(scene: &Scene, prop: &Prop, shape: u8) -> Self {
        let Look::Cloud(kind) = prop.look else {
            return Self { subject: Subject::ThemedRemnant, ..Self::prop(scene, prop) };
        };
        let subjects = [Subject::ThemedWhite, Subject::ThemedGray, Subject::ThemedStorm];
        Self::new(subjects[kind as usize], shape, scene.cloud_width_px)
    }

    #[inline(always)]
    pub fn chick(scene: &Scene) -> Self {
        let subject = if scene.theme.is_some() { Subject::ThemedChick } else { Subject::Chick };
        Self::new(subject, 2 * scene.posture as u8 + u8::from(scene.faces_left), CHICK_SIZE_PX)
    }

    /// A digit, or [`METRES_GLYPH`].
    pub fn glyph(glyph: u8) -> Self {
        Self::new(Subject::Glyph, glyph, glyphs::WIDTH_PX)
    }

    #[inline(always)]
    pub fn pattern(pattern: u8) -> Self {
        Self::new(Subject::Pattern, pattern, BOARD_WIDTH_PX)
    }

    /// A number that no other picture has.
    #[inline(always)]
    pub fn id(self) -> u64 {
        (self.width_px as u64) << 13 | (self.subject as u64) << 8 | u64::from(self.variant)
    }

    /// From the picture's left edge to its thing's centre. Its top is the thing's top.
    #[inline(always)]
    pub fn half_width_px(self) -> i32 {
        (self.width_px + 1) >> 1
    }

    pub fn draw(self) -> Pixmap {
        let Self { subject, variant, width_px } = self;
        let remnant = |kind| clouds::remnant(width_px - 2 * SPREAD_PX, kind, variant.into());
        let chick = || {
            let postures = [Posture::Rising, Posture::Falling, Posture::Standing, Posture::Struck];
            chick::chick(postures[usize::from(variant / 2)], variant % 2 == 1)
        };
        match subject {
            Subject::White => clouds::white_cloud(width_px),
            Subject::Gray => clouds::gray_cloud(width_px),
            Subject::Storm => clouds::storm(width_px, variant.into()),
            Subject::ThemedWhite => themed::cloud(width_px, Kind::White, variant),
            Subject::ThemedGray => themed::cloud(width_px, Kind::Gray, variant),
            Subject::ThemedStorm => themed::cloud(width_px, Kind::Storm, variant),
            Subject::GrayRemnant => remnant(Kind::Gray),
            Subject::StormRemnant => remnant(Kind::Storm),
            Subject::ThemedRemnant => themed::without_colour(remnant(Kind::Gray)),
            Subject::Solid => tiles::solid(),
            Subject::Goal => tiles::goal(),
            Subject::Chick => chick(),
            Subject::ThemedChick => themed::without_colour(chick()),
            Subject::Glyph => glyphs::glyph(variant.into()),
            Subject::DaySky => sky::day_sky(),
            Subject::NightSky => sky::night_sky(),
            Subject::Pattern => patterns::pattern(variant),
        }
    }
}
