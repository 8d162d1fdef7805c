//! Pictures at one camera's scale, made when they are first drawn.

use std::sync::OnceLock;
use tiny_skia::Pixmap;

use super::art::{self, Picture};
use super::blit::{CHUNK, Planes};
use super::camera::Lens;
use super::resample::{byte, channels, for_each_phase};
use crate::game::Kind;
use crate::game::rules::WIDEST_CLOUD_PX;
use crate::render::{Look, Posture, REMNANT_TICKS, Scene};

const FLICKER_TICKS: u32 = 8;
const CLOUD_LOOKS: usize = 2 + art::STORM_FRAMES + 2 * art::REMNANT_FRAMES;

/// A picture in every sub-pixel position.
pub struct Sprite {
    /// From the thing's centre and top to the picture's left and top, in canvas pixels.
    pub offset: (i32, i32),
    row_len: usize,
    rows: usize,
    /// For each position, the colour plane and then the clear one.
    planes: Vec<u8>,
}

impl Sprite {
    fn new(Picture { pixmap, offset }: Picture, lens: &Lens) -> Self {
        let mut planes = Vec::new();
        for_each_phase(&pixmap, lens.across, lens.down, |cells| {
            planes.extend(cells.iter().flat_map(|&cell| channels(lens.colour, cell).map(byte)));
            let clear =
                |cell: &[f32; 4]| std::iter::repeat_n(255 - byte(cell[3]), lens.colour.channels());
            planes.extend(cells.iter().flat_map(clear));
        });
        planes.extend([0; CHUNK]);
        let row_len = lens.across.extent(pixmap.width()) * lens.colour.channels();
        Self { offset, row_len, rows: lens.down.extent(pixmap.height()), planes }
    }

    #[inline(always)]
    pub fn planes(&self, position: usize) -> Planes<'_> {
        let (row_len, rows) = (self.row_len, self.rows);
        let colour = &self.planes[2 * position * rows * row_len..];
        Planes { colour, clear: &colour[rows * row_len..], row_len, rows }
    }
}

/// The sky from the ground to the stars, in a few sub-pixel positions.
pub struct Backdrop(Vec<Vec<u8>>);

impl Backdrop {
    const PHASES: i32 = 4;

    pub fn new(lens: &Lens) -> Self {
        static SKY: OnceLock<Pixmap> = OnceLock::new();
        let (sky, mut strips) = (SKY.get_or_init(art::sky), Vec::new());
        for_each_phase(sky, lens.across.coarse(1), lens.down.coarse(Self::PHASES), |cells| {
            // The end rows are only partly covered, and the sky is opaque.
            let opaque = |&cell: &[f32; 4]| {
                channels(lens.colour, cell).map(move |value| byte(value * 255.0 / cell[3]))
            };
            strips.push(cells.iter().flat_map(opaque).collect());
        });
        Self(strips)
    }

    /// Fills a frame with the sky at an altitude.
    #[inline(always)]
    pub fn fill(&self, lens: &Lens, altitude_px: i64, frame: &mut [u8]) {
        let (row, phase) = lens.down.coarse(Self::PHASES).place(-art::sky_row(altitude_px));
        frame.copy_from_slice(&self.0[phase][-row as usize * lens.line()..][..frame.len()]);
    }
}

type Slot = OnceLock<Sprite>;

/// Every sprite of one camera.
pub struct Sprites {
    /// By cloud width.
    clouds: Vec<OnceLock<Box<[Slot; CLOUD_LOOKS]>>>,
    tiles: [Slot; 2],
    chicks: [Slot; 8],
    glyphs: [Slot; art::GLYPHS],
}

impl Sprites {
    pub fn new() -> Self {
        Self {
            clouds: (0..=WIDEST_CLOUD_PX).map(|_| OnceLock::new()).collect(),
            tiles: Default::default(),
            chicks: Default::default(),
            glyphs: Default::default(),
        }
    }

    #[inline(always)]
    pub fn prop(&self, lens: &Lens, scene: &Scene, look: Look, x: i32) -> &Sprite {
        let width = scene.cloud_width_px;
        let clouds = self.clouds[width as usize].get_or_init(Box::default);
        // Offset by `x`, so that storms do not flash in step.
        let flash = (scene.clock / FLICKER_TICKS + x as u32) as usize % art::STORM_FRAMES;
        let stage = |age: u32| age as usize * art::REMNANT_FRAMES / REMNANT_TICKS as usize;
        let slot = match look {
            Look::Cloud(kind) => &clouds[kind as usize + usize::from(kind == Kind::Storm) * flash],
            Look::Remnant(kind, age) => {
                &clouds[2 + art::STORM_FRAMES + 2 * stage(age) + usize::from(kind == Kind::Storm)]
            }
            Look::Solid => &self.tiles[0],
            Look::Goal => &self.tiles[1],
        };
        slot.get_or_init(|| {
            let picture = match look {
                Look::Cloud(Kind::White) => art::white_cloud(width),
                Look::Cloud(Kind::Gray) => art::gray_cloud(width),
                Look::Cloud(Kind::Storm) => art::storm(width, flash),
                Look::Remnant(kind, age) => art::remnant(width, kind, stage(age)),
                Look::Solid => art::solid(),
                Look::Goal => art::goal(),
            };
            Sprite::new(picture, lens)
        })
    }

    #[inline(always)]
    pub fn chick(&self, lens: &Lens, posture: Posture, faces_left: bool) -> &Sprite {
        self.chicks[2 * posture as usize + usize::from(faces_left)]
            .get_or_init(|| Sprite::new(art::chick(posture, faces_left), lens))
    }

    /// A digit, or for 10 the letter m.
    pub fn glyph(&self, lens: &Lens, glyph: usize) -> &Sprite {
        self.glyphs[glyph].get_or_init(|| Sprite::new(art::glyph(glyph), lens))
    }
}
