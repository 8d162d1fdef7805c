//! Turns games into frames of one size and colour.

use fearless_simd::{Level as SimdLevel, Simd, dispatch};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use super::art::{GLYPH_ADVANCE_PX, METRES_GLYPH};
use super::blit::blit;
use super::resample::Axis;
use super::scene::Scene;
use super::sprites::{Backdrop, Sprite, Sprites};
use crate::error::{Result, ensure};
use crate::game::motion::{BOARD_WIDTH_PX, CHICK_SIZE_PX, HALF_BOARD_PX, wrap};

const CANVAS_WIDTH: usize = BOARD_WIDTH_PX as usize;
const CANVAS_HEIGHT: usize = 2 * HALF_BOARD_PX as usize;

/// No sprite that starts further than this above the canvas reaches into it.
const MARGIN_PX: i32 = 64;

/// What a pixel holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    /// Red, green and blue.
    Rgb,
    /// Luma, by the weights of ITU-R BT.601.
    Gray,
}

impl Colour {
    /// Bytes in a pixel.
    pub fn channels(self) -> usize {
        if self == Self::Rgb { 3 } else { 1 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lens {
    pub across: Axis<BOARD_WIDTH_PX>,
    pub down: Axis<{ 2 * HALF_BOARD_PX }>,
    pub colour: Colour,
}

impl Lens {
    /// Bytes in a row.
    #[inline(always)]
    pub fn line(&self) -> usize {
        self.across.cells as usize * self.colour.channels()
    }
}

/// Draws the whole board, row by row from the top.
pub struct Camera {
    lens: Lens,
    shows_height: bool,
    /// For each canvas column, the first byte of its cell in a row, and its phase.
    columns: Vec<(u16, u16)>,
    /// For each canvas row from the margin above on, its cell and its phase.
    rows: Vec<(i16, u16)>,
    backdrop: Backdrop,
    sprites: Sprites,
}

impl Camera {
    /// The canvas's height, width and channels.
    pub const CANVAS_SHAPE: [usize; 3] = [CANVAS_HEIGHT, CANVAS_WIDTH, 3];

    fn build(height: usize, width: usize, colour: Colour, shows_height: bool) -> Self {
        let lens = Lens { across: Axis::new(width), down: Axis::new(height), colour };
        let columns = (0..BOARD_WIDTH_PX).map(|x| lens.across.place(x));
        let columns = columns
            .map(|(cell, phase)| ((cell as usize % width * colour.channels()) as u16, phase as u16))
            .collect();
        let rows = (-MARGIN_PX..2 * HALF_BOARD_PX).map(|row| lens.down.place(row));
        let rows = rows.map(|(cell, phase)| (cell as i16, phase as u16)).collect();
        Self {
            lens,
            shows_height,
            columns,
            rows,
            backdrop: Backdrop::new(&lens),
            sprites: Sprites::new(),
        }
    }

    /// The camera for people: full size, with the height written in a corner.
    pub fn canvas() -> &'static Self {
        static CANVAS: LazyLock<Camera> =
            LazyLock::new(|| Camera::build(CANVAS_HEIGHT, CANVAS_WIDTH, Colour::Rgb, true));
        &CANVAS
    }

    /// A camera for observations. Those of one size and colour are shared.
    pub fn new(height: usize, width: usize, colour: Colour) -> Result<Arc<Self>> {
        static IN_USE: Mutex<Vec<Weak<Camera>>> = Mutex::new(Vec::new());
        ensure!(
            (1..=CANVAS_HEIGHT).contains(&height) && (1..=CANVAS_WIDTH).contains(&width),
            "image_size must be from (1, 1) to ({CANVAS_HEIGHT}, {CANVAS_WIDTH}), as (height, \
             width), not ({height}, {width})"
        );
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|camera| camera.strong_count() > 0);
        let shape = [height, width, colour.channels()];
        let found = in_use.iter().filter_map(Weak::upgrade).find(|camera| camera.shape() == shape);
        Ok(found.unwrap_or_else(|| {
            let camera = Arc::new(Self::build(height, width, colour, false));
            in_use.push(Arc::downgrade(&camera));
            camera
        }))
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
        self.lens.down.cells as usize * self.lens.line()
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
        for (number, frame) in frames.chunks_exact_mut(self.frame_len()).enumerate() {
            describe(number, &mut scene);
            dispatch!(simd, simd => self.draw(simd, &scene, frame));
        }
    }

    #[inline(always)]
    fn draw<S: Simd>(&self, simd: S, scene: &Scene, frame: &mut [u8]) {
        let lens = &self.lens;
        self.backdrop.fill(lens, scene.altitude_px, frame);
        for prop in &scene.props {
            let sprite = self.sprites.prop(lens, scene, prop.look, prop.x);
            self.stamp(simd, frame, sprite, prop.x, HALF_BOARD_PX - prop.top_px);
        }
        let chick = self.sprites.chick(lens, scene.posture, scene.faces_left);
        let head_row = HALF_BOARD_PX - scene.chick_y_px - CHICK_SIZE_PX;
        self.stamp(simd, frame, chick, scene.chick_x, head_row);
        if self.shows_height {
            let text = scene.height.to_string();
            let glyphs = text.bytes().map(|digit| usize::from(digit - b'0')).chain([METRES_GLYPH]);
            for (x, glyph) in (18..).step_by(GLYPH_ADVANCE_PX).zip(glyphs) {
                self.stamp(simd, frame, self.sprites.glyph(lens, glyph), x, 8);
            }
        }
    }

    /// Draws a thing with its centre at `x` and its top in canvas row `top_row`.
    #[inline(always)]
    fn stamp<S: Simd>(&self, simd: S, frame: &mut [u8], sprite: &Sprite, x: i32, top_row: i32) {
        let (left, across) = self.columns[wrap(x + sprite.offset.0) as usize];
        let Some(&(row, down)) = self.rows.get((top_row + sprite.offset.1 + MARGIN_PX) as usize)
        else {
            return;
        };
        let planes =
            sprite.planes(usize::from(across) * self.lens.down.phases as usize + usize::from(down));
        blit(
            simd,
            frame,
            self.lens.line(),
            self.lens.down.cells as usize,
            planes,
            row.into(),
            left.into(),
        );
    }
}
