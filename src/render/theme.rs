//! A level's own look, from a hash of its id.
//!
//! A theme is only numbers: colours, and choices among gray pictures that all levels share. It is
//! worked out anew for each frame, so a new level costs neither time nor memory.
//!
//! Hues are free, and brightness keeps things apart. The backdrop, the chick and the three kinds
//! of cloud each stand on their own rung of a ladder of luma. A storm is always below a gray cloud
//! and that below a white one, but the backdrop and the chick may be above or below each.

use super::art::{PATTERNS, SHAPES, WAVES};
use super::backdrop::LAYERS;
use super::blit::{Paint, Tint};
use super::lens::{BOARD_HEIGHT_PX, Colour, luma};
use crate::game::random::{Draws, hash, nth};

/// Keeps a level's theme unrelated to all else that is drawn from its id.
const STREAM: u64 = u64::from_be_bytes(*b"themes 0");
const DARKEST_LUMA: i32 = 6;
const BRIGHTEST_LUMA: i32 = 250;
/// The least luma between neighbouring rungs.
const RUNG_GAP: i32 = 42;
/// The backdrop's rung is a band this wide, within which its colours vary.
const BACKDROP_BAND: i32 = 40;
/// More room above the storm, since its lightning makes it look brighter than it is.
const LIGHTNING_ROOM: i32 = 14;
/// More room below the gray cloud, since its cracks make it look darker.
const CRACKS_ROOM: i32 = 10;
/// What is left of the range, for stretching and shifting the ladder.
const SLACK: i32 =
    BRIGHTEST_LUMA - DARKEST_LUMA - 4 * RUNG_GAP - BACKDROP_BAND - LIGHTNING_ROOM - CRACKS_ROOM;
/// In the dark, the chick keeps its hue at a luma that shows on the night sky.
const NIGHT_CHICK_LUMA: i32 = 200;
/// The sky, the layers, and a body and marks for each kind of cloud and the chick.
const PAINTS: usize = 1 + LAYERS + 2 * 4;

/// One pattern of the backdrop.
#[derive(Debug, Clone, Copy, Default)]
pub struct Layer {
    pub pattern: u8,
    start_px: i32,
    /// How far it slides down, in sixteenths of the climb.
    speed: i32,
}

impl Layer {
    /// How far it has slid down the board, which it goes round.
    #[inline(always)]
    pub fn shift_px(self, altitude_px: i64) -> i32 {
        let slid = altitude_px.wrapping_mul(self.speed.into()) >> 4;
        (slid + i64::from(self.start_px)).rem_euclid(BOARD_HEIGHT_PX.into()) as i32
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Theme {
    pub sky: Paint,
    /// From back to front.
    pub layers: [Layer; LAYERS],
    pub layer_paints: [Paint; LAYERS],
    /// By kind of cloud.
    pub cloud_shapes: [u8; 3],
    /// By kind of cloud.
    pub cloud_tints: [Tint; 3],
    pub chick_tint: Tint,
}

impl Theme {
    #[inline(always)]
    pub fn of_level(level: u64, dark: bool, colour: Colour) -> Self {
        let key = hash(STREAM, level);

        let mut draws = Draws(nth(key, 0));
        let mut layers = [Layer::default(); LAYERS];
        for (layer, patterns) in layers.iter_mut().zip([0..WAVES, WAVES..PATTERNS, WAVES..PATTERNS])
        {
            layer.pattern = patterns.start + draws.below(patterns.len() as u64) as u8;
            layer.start_px = draws.between(0, BOARD_HEIGHT_PX - 1);
            layer.speed = draws.between(1, 10);
        }

        let mut draws = Draws(nth(key, 1));
        let mut shape = || draws.below(SHAPES.into()) as u8;
        let cloud_shapes = [shape(), shape(), shape()];

        let lumas = lumas(draws, dark);
        let paints = match colour {
            Colour::Rgb => with_lumas(hues(nth(key, 2)), lumas),
            Colour::Gray => lumas.map(|luma| [luma as u8; 4]),
        };
        let tint = |at: usize| Tint { body: paints[at], marks: paints[at + 1] };
        Self {
            sky: paints[0],
            layers,
            layer_paints: [paints[1], paints[2], paints[3]],
            cloud_shapes,
            cloud_tints: [tint(4), tint(6), tint(8)],
            chick_tint: tint(10),
        }
    }
}

/// The luma of each paint.
#[inline(always)]
fn lumas(mut draws: Draws, dark: bool) -> [i32; PAINTS] {
    // The backdrop is put in among the three clouds, and then the chick among those four. It is
    // the smallest thing, so it skips the two places next to the backdrop.
    let (among_clouds, place) = (draws.between(0, 3), draws.between(0, 2));
    let chick_rung = place + 2 * i32::from(place >= among_clouds);
    let past = |rung: i32, newcomer: i32| rung + i32::from(rung >= newcomer);
    let cloud_rung = |rank: i32| past(past(rank, among_clouds), chick_rung);
    let backdrop_rung = past(among_clouds, chick_rung);

    let stretch = draws.between(0, SLACK / 4);
    let lowest = DARKEST_LUMA + draws.between(0, SLACK - 4 * stretch);
    let luma_of = |rung: i32| {
        lowest
            + rung * (RUNG_GAP + stretch)
            + BACKDROP_BAND * i32::from(rung > backdrop_rung)
            + LIGHTNING_ROOM * i32::from(rung > cloud_rung(0))
            + CRACKS_ROOM * i32::from(rung >= cloud_rung(1))
    };
    let (storm, gray, white) =
        (luma_of(cloud_rung(0)), luma_of(cloud_rung(1)), luma_of(cloud_rung(2)));
    let (cracks, lightning) = (gray - 50, (storm + 110).min(BRIGHTEST_LUMA));
    let chick = if dark { NIGHT_CHICK_LUMA } else { luma_of(chick_rung) };
    let eyes = if chick > 110 { chick - 80 } else { chick + 80 };

    // Two layers are at the ends of the band, so that no backdrop is plain in grayscale.
    let band = luma_of(backdrop_rung);
    let front = band + BACKDROP_BAND * draws.between(0, 1);
    let middle = 2 * band + BACKDROP_BAND - front;
    let (sky, back) =
        (band + draws.between(0, BACKDROP_BAND), band + draws.between(0, BACKDROP_BAND));
    [sky, back, middle, front, white, white, gray, cracks, storm, lightning, chick, eyes]
}

/// Any colours at all, in the low three bytes of each word. The layers' are then moved halfway to
/// the sky's, so that the backdrop does not outshine what is in front of it.
#[inline(always)]
fn hues(key: u64) -> [u32; PAINTS] {
    let mut hues = [0; PAINTS];
    for (index, pair) in (0..).zip(hues.as_chunks_mut().0) {
        let word = nth(key, index);
        *pair = [word as u32, (word >> 32) as u32];
    }
    let half = |hue: u32| hue >> 1 & 0x7f7f_7f7f;
    for layer in 1..=LAYERS {
        hues[layer] = half(hues[layer]) + half(hues[0]);
    }
    hues
}

/// Moves each colour toward black or white until it has its luma. Plain sums, products and
/// quotients of floats have the same bits on every processor.
#[inline(always)]
fn with_lumas(hues: [u32; PAINTS], lumas: [i32; PAINTS]) -> [Paint; PAINTS] {
    /// Adding this to a small float leaves the nearest whole number in its lowest bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    // The ends are a little inside black and white, to leave the backdrop room for its rounding.
    const DARKEST: f32 = 2.0;
    const BRIGHTEST: f32 = 253.0;
    let mut paints = [[0; 4]; PAINTS];
    for index in 0..PAINTS {
        let channel =
            |shift: u32| ((hues[index] >> shift & 0xff) as i32 as f32).clamp(DARKEST, BRIGHTEST);
        let (red, green, blue) = (channel(0), channel(8), channel(16));
        let (luma, wanted) = (luma([red, green, blue]), lumas[index] as f32);
        let end = if wanted > luma { BRIGHTEST } else { DARKEST };
        let kept = (wanted - end) / (luma - end);
        let moved = |value: f32| (end + (value - end) * kept + ROUNDER).to_bits() & 0xff;
        paints[index] = (moved(red) | moved(green) << 8 | moved(blue) << 16).to_le_bytes();
    }
    paints
}
