//! Area averaging from the canvas's scale to a camera's.

use tiny_skia::Pixmap;

use super::Colour;

/// One direction of a camera: `cells` of its pixels span `SPAN` of the canvas's.
#[derive(Clone, Copy)]
pub struct Axis<const SPAN: i32> {
    pub cells: i32,
    /// How many sub-pixel positions are told apart.
    pub phases: i32,
}

impl<const SPAN: i32> Axis<SPAN> {
    /// With enough phases that a move of one canvas pixel always shows.
    pub fn new(cells: usize) -> Self {
        const FEWEST_INEXACT_PHASES: i32 = 8;
        let cells = cells as i32;
        let per_cell = (SPAN + cells - 1) / cells;
        let exact = SPAN % cells == 0;
        Self { cells, phases: if exact { per_cell } else { per_cell.max(FEWEST_INEXACT_PHASES) } }
    }

    /// With at most `phases`, for what has little contrast.
    pub fn coarse(self, phases: i32) -> Self {
        Self { phases: self.phases.min(phases), ..self }
    }

    /// The cell and phase nearest to a canvas position.
    #[inline(always)]
    pub fn place(self, position: i32) -> (i32, usize) {
        let scaled = position * self.cells;
        let phase = (scaled.rem_euclid(SPAN) * self.phases + SPAN / 2) / SPAN;
        let carry = phase == self.phases;
        (scaled.div_euclid(SPAN) + i32::from(carry), if carry { 0 } else { phase as usize })
    }

    /// The most cells that `length` canvas pixels touch.
    pub fn extent(self, length: u32) -> usize {
        let end = length as i32 * self.cells * self.phases + (self.phases - 1) * SPAN;
        (end as usize).div_ceil((SPAN * self.phases) as usize)
    }

    /// For each of `length` canvas pixels: the first cell that it lies in, and its weights there
    /// and in the next.
    fn shares(self, length: u32, phase: i32) -> Vec<(usize, [f32; 2])> {
        let (pixel, cell) = (self.cells * self.phases, SPAN * self.phases);
        let share = |index: i32| {
            let start = index * pixel + phase * SPAN;
            let inside = pixel.min(cell - start % cell);
            (
                (start / cell) as usize,
                [inside, pixel - inside].map(|part| part as f32 / cell as f32),
            )
        };
        (0..length as i32).map(share).collect()
    }
}

/// Premultiplied red, green, blue and alpha, from 0 to 255.
pub type Rgba = [f32; 4];

fn add(sum: &mut Rgba, value: Rgba, weight: f32) {
    for (sum, value) in sum.iter_mut().zip(value) {
        *sum += value * weight;
    }
}

/// Calls `emit` with the picture's cells, row by row, for each phase across and then down.
pub fn for_each_phase<const WIDTH: i32, const HEIGHT: i32>(
    picture: &Pixmap,
    across: Axis<WIDTH>,
    down: Axis<HEIGHT>,
    mut emit: impl FnMut(&[Rgba]),
) {
    let (columns, rows) = (across.extent(picture.width()), down.extent(picture.height()));
    let pixels = picture.data().as_chunks::<4>().0;
    for phase in 0..across.phases {
        let shares = across.shares(picture.width(), phase);
        // A spare cell at the end takes the last pixel's second share, which is zero.
        let mut narrowed = vec![[0.0; 4]; columns * picture.height() as usize + 1];
        for (row, pixels) in pixels.chunks(shares.len()).enumerate() {
            for (pixel, &(cell, weights)) in pixels.iter().zip(&shares) {
                for (next, weight) in weights.into_iter().enumerate() {
                    add(&mut narrowed[row * columns + cell + next], pixel.map(f32::from), weight);
                }
            }
        }
        for phase in 0..down.phases {
            let mut cells = vec![[0.0; 4]; columns * (rows + 1)];
            let shares = down.shares(picture.height(), phase);
            for (line, (cell, weights)) in narrowed.chunks(columns).zip(shares) {
                for (next, weight) in weights.into_iter().enumerate() {
                    for (sum, &value) in cells[(cell + next) * columns..].iter_mut().zip(line) {
                        add(sum, value, weight);
                    }
                }
            }
            emit(&cells[..columns * rows]);
        }
    }
}

/// A cell's channels in a camera's colour.
pub fn channels(colour: Colour, [red, green, blue, _]: Rgba) -> impl Iterator<Item = f32> {
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    let values = if colour == Colour::Rgb { [red, green, blue] } else { [luma; 3] };
    values.into_iter().take(colour.channels())
}

/// The nearest byte.
pub fn byte(value: f32) -> u8 {
    (value + 0.5) as u8
}
