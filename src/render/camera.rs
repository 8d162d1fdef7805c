//! Turns scenes into frames of one size and colour.

use fearless_simd::{Level as SimdLevel, Simd, dispatch};
use once_cell::race::OnceBox;
use std::sync::Arc;

use super::art::{self, Art, GLYPH_ADVANCE_PX, METRES_GLYPH};
use super::backdrop::{self, LAYERS, Opacity};
use super::blit::{Frame, Tint};
use super::cache::{Table, memory_to_spare};
use super::lens::{Axis, BOARD_HEIGHT_PX, Colour, Lens, Phase};
use super::scene::{Look, Scene};
use super::sprites::{self, Sprite};
use super::theme::Theme;
use crate::error::{Error, Result, ensure};
use crate::game::motion::{BOARD_WIDTH_PX, CHICK_SIZE_PX, HALF_BOARD_PX, wrap};

const CANVAS_WIDTH: usize = BOARD_WIDTH_PX as usize;
const CANVAS_HEIGHT: usize = BOARD_HEIGHT_PX as usize;

/// No sprite that starts further than this above the canvas reaches into it.
const MARGIN_PX: i32 = 64;

/// Draws the whole board, row by row from the top.
pub struct Camera {
    lens: Lens,
    shows_height: bool,
    /// For each canvas column, the first byte of its cell in a row, and its phase.
    columns: Vec<(u16, u16)>,
    /// For each canvas row from the margin above on, its cell and its phase.
    rows: Vec<(i16, u16)>,
}

impl Camera {
    /// The canvas's height, width and channels.
    pub const CANVAS_SHAPE: [usize; 3] = [CANVAS_HEIGHT, CANVAS_WIDTH, 3];

    fn build(height: usize, width: usize, colour: Colour, shows_height: bool) -> Self {
        let lens = Lens { across: Axis::new(width), down: Axis::new(height), colour };
        let columns = (0..BOARD_WIDTH_PX).map(|x| lens.across.place(x));
        let columns = columns
            .map(|(cell, phase)| ((cell as usize % width * colour.channels()) as u16, phase))
            .collect();
        let rows = (-MARGIN_PX..BOARD_HEIGHT_PX).map(|row| lens.down.place(row));
        let rows = rows.map(|(cell, phase)| (cell as i16, phase)).collect();
        Self { lens, shows_height, columns, rows }
    }

    /// The camera for people: full size, with the height written in a corner.
    pub fn canvas() -> &'static Self {
        static CANVAS: OnceBox<Camera> = OnceBox::new();
        CANVAS.get_or_init(|| Box::new(Self::build(CANVAS_HEIGHT, CANVAS_WIDTH, Colour::Rgb, true)))
    }

    /// A camera for observations.
    pub fn new(height: usize, width: usize, colour: Colour) -> Result<Arc<Self>> {
        ensure!(
            (1..=CANVAS_HEIGHT).contains(&height) && (1..=CANVAS_WIDTH).contains(&width),
            "image_size must be from (1, 1) to ({CANVAS_HEIGHT}, {CANVAS_WIDTH}), as (height, \
             width), not ({height}, {width})"
        );
        if !memory_to_spare() {
            return Err(Error::OutOfMemory("drawing pictures".into()));
        }
        Ok(Arc::new(Self::build(height, width, colour, false)))
    }

    /// A frame's height, width and channels.
    pub fn shape(&self) -> [usize; 3] {
        [
            self.lens.down.cells as usize,
            self.lens.across.cells as usize,
            self.lens.colour.channels(),
        ]
    }

    /// Bytes in a frame.
    pub fn frame_len(&self) -> usize {
        self.lens.down.cells as usize * self.lens.row_len()
    }

    /// Fills each frame of `frames`. `describe` overwrites a scene with that of the numbered frame.
    pub fn draw_all(
        &self,
        simd: SimdLevel,
        frames: &mut [u8],
        describe: &dyn Fn(usize, &mut Scene),
    ) {
        let mut scene = Scene::default();
        scene.props.reserve(32);
        let mut frames = frames.chunks_exact_mut(self.frame_len()).enumerate();
        let (row_len, rows) = (self.lens.row_len(), self.lens.down.cells as usize);
        while frames.len() > 0 {
            let sprites = sprites::open();
            let mut painter =
                Painter { camera: self, sprites: &sprites, stamps: Vec::with_capacity(32) };
            for (number, bytes) in &mut frames {
                describe(number, &mut scene);
                let frame = Frame { bytes, row_len, rows };
                // Apart, so that the plain game's code holds nothing of themes.
                match scene.theme {
                    None => dispatch!(simd, simd => painter.draw(simd, &scene, None, frame)),
                    Some(level) => dispatch!(simd, simd => {
                        let theme = Theme::of_level(level, scene.dark, self.lens.colour);
                        painter.draw(simd, &scene, Some(&theme), frame);
                    }),
                }
                if sprites.is_full() {
                    break;
                }
            }
        }
    }
}

/// Draws frames from one table of sprites.
struct Painter<'a> {
    camera: &'a Camera,
    sprites: &'a Table<Sprite>,
    /// What the frame in hand shows, from back to front.
    stamps: Vec<Stamp<'a>>,
}

/// A sprite with its place in the frame.
struct Stamp<'a> {
    sprite: &'a Sprite,
    row: i32,
    /// Its first byte in a row.
    left: u16,
    tint: Tint,
}

impl<'a> Painter<'a> {
    /// The sprites are found first, so that they load from memory while the sky is filled.
    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, scene: &Scene, theme: Option<&Theme>, mut frame: Frame) {
        self.find_stamps(scene, theme);
        match theme {
            _ if scene.dark => self.fill_sky(Art::NIGHT_SKY, 0, frame.bytes),
            None => self.fill_sky(Art::DAY_SKY, art::day_sky_row(scene.altitude_px), frame.bytes),
            Some(theme) => self.fill_backdrop(simd, theme, scene.altitude_px, frame.bytes),
        }
        for &Stamp { sprite, row, left, tint } in &self.stamps {
            frame.blit(simd, sprite.planes(), theme.and(Some(tint)), (row, left.into()));
        }
    }

    #[inline(always)]
    fn find_stamps(&mut self, scene: &Scene, theme: Option<&Theme>) {
        self.stamps.clear();
        for prop in &scene.props {
            let (art, tint) = match (theme, prop.look) {
                (Some(theme), Look::Cloud(kind) | Look::Remnant(kind, _)) => (
                    Art::themed_prop(scene, prop, theme.cloud_shapes[kind as usize]),
                    theme.cloud_tints[kind as usize],
                ),
                _ => (Art::prop(scene, prop), Tint::NONE),
            };
            self.add_stamp(art, tint, prop.x, HALF_BOARD_PX - prop.top_px);
        }
        let head_row = HALF_BOARD_PX - scene.chick_y_px - CHICK_SIZE_PX;
        let tint = theme.map_or(Tint::NONE, |theme| theme.chick_tint);
        self.add_stamp(Art::chick(scene), tint, scene.chick_x, head_row);
        if self.camera.shows_height {
            self.add_height(scene.height);
        }
    }

    fn add_height(&mut self, height: u64) {
        let text = height.to_string();
        let glyphs = text.bytes().map(|digit| digit - b'0').chain([METRES_GLYPH]);
        for (x, glyph) in (18..).step_by(GLYPH_ADVANCE_PX).zip(glyphs) {
            self.add_stamp(Art::glyph(glyph), Tint::NONE, x, 8);
        }
    }

    /// Adds a thing with its centre at `x` and its top in canvas row `top_row`.
    #[inline(always)]
    fn add_stamp(&mut self, art: Art, tint: Tint, x: i32, top_row: i32) {
        let Some(&(row, down)) = self.camera.rows.get((top_row + MARGIN_PX) as usize) else {
            return;
        };
        let (left, across) = self.camera.columns[wrap(x - art.half_width_px()) as usize];
        let sprite = self.sprites.sprite(&self.camera.lens, art, Phase { across, down });
        sprite.prefetch();
        self.stamps.push(Stamp { sprite, row: i32::from(row) + i32::from(sprite.top), left, tint });
    }

    /// A background that starts in canvas row `top_row`: how many of its rows lie above the frame,
    /// and its bytes.
    #[inline(always)]
    fn background(&self, art: Art, top_row: i32) -> (usize, &'a [u8]) {
        let lens = &self.camera.lens;
        let (row, down) = lens.for_backgrounds().down.place(top_row);
        (-row as usize, &self.sprites.sprite(lens, art, Phase { across: 0, down }).bytes)
    }

    /// Fills the frame with a sky, from its row `first_row` on.
    #[inline(always)]
    fn fill_sky(&self, sky: Art, first_row: i32, frame: &mut [u8]) {
        let (rows_above, sky) = self.background(sky, -first_row);
        frame.copy_from_slice(&sky[rows_above * self.camera.lens.row_len()..][..frame.len()]);
    }

    #[inline(always)]
    fn fill_backdrop<S: Simd>(&self, simd: S, theme: &Theme, altitude_px: i64, frame: &mut [u8]) {
        let lens = &self.camera.lens;
        let mut layers = [Opacity { bytes: &[], at: 0 }; LAYERS];
        for (opacity, layer) in layers.iter_mut().zip(theme.layers) {
            // A layer goes round, and the turn that covers the first row starts above the board.
            let top_row = layer.shift_px(altitude_px) - BOARD_HEIGHT_PX;
            let (rows_above, bytes) = self.background(Art::pattern(layer.pattern), top_row);
            *opacity = Opacity { bytes, at: rows_above * lens.across.cells as usize };
        }
        let (sky, paints) = (theme.sky, theme.layer_paints);
        match lens.colour {
            Colour::Rgb => backdrop::fill::<S, 3>(simd, frame, sky, paints, layers),
            Colour::Gray => backdrop::fill::<S, 1>(simd, frame, sky, paints, layers),
        }
    }
}
