//! How the canvas maps to a camera's pixels, which are called cells to tell them from the canvas's.

use crate::game::motion::{BOARD_WIDTH_PX, HALF_BOARD_PX};

/// The canvas's height.
pub const BOARD_HEIGHT_PX: i32 = 2 * HALF_BOARD_PX;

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
    #[inline(always)]
    pub fn channels(self) -> usize {
        if self == Self::Rgb { 3 } else { 1 }
    }
}

/// The brightness of a colour, by the weights of ITU-R BT.601.
#[inline(always)]
pub fn luma([red, green, blue]: [f32; 3]) -> f32 {
    0.299 * red + 0.587 * green + 0.114 * blue
}

/// The nearest byte.
#[inline(always)]
pub fn byte(value: f32) -> u8 {
    (value + 0.5) as u8
}

/// A camera's size and colour.
#[derive(Clone, Copy)]
pub struct Lens {
    pub across: Axis<BOARD_WIDTH_PX>,
    pub down: Axis<BOARD_HEIGHT_PX>,
    pub colour: Colour,
}

impl Lens {
    /// Bytes in a row of the frame.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.across.cells as usize * self.colour.channels()
    }

    /// A number of 20 bits that no other size and colour has.
    #[inline(always)]
    pub fn id(&self) -> u64 {
        (self.down.cells << 10 | self.across.cells << 1 | self.colour as i32) as u64
    }

    /// With fewer phases, for a background: it has little contrast, and never moves sideways.
    #[inline(always)]
    pub fn for_backgrounds(&self) -> Self {
        Self { across: self.across.with_at_most(1), down: self.down.with_at_most(4), ..*self }
    }
}

/// Where a picture starts within a cell: one of each axis's phases.
#[derive(Clone, Copy)]
pub struct Phase {
    pub across: u16,
    pub down: u16,
}

/// One direction of a camera: `cells` of its pixels span `SPAN` of the canvas's.
#[derive(Clone, Copy)]
pub struct Axis<const SPAN: i32> {
    pub cells: i32,
    /// How many positions within a cell are told apart.
    pub phases: i32,
}

/// How one pixel of the canvas is divided between the cell that it starts in and the next.
#[derive(Clone, Copy)]
pub struct Overlap {
    pub cell: usize,
    pub weights: [f32; 2],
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

    #[inline(always)]
    fn with_at_most(self, phases: i32) -> Self {
        Self { phases: self.phases.min(phases), ..self }
    }

    /// The cell and phase nearest to a canvas position.
    #[inline(always)]
    pub fn place(self, position: i32) -> (i32, u16) {
        let scaled = position * self.cells;
        let phase = (scaled.rem_euclid(SPAN) * self.phases + SPAN / 2) / SPAN;
        let carry = phase == self.phases;
        (scaled.div_euclid(SPAN) + i32::from(carry), if carry { 0 } else { phase as u16 })
    }

    /// The cell that a picture's pixel `index` starts in, at the first phase.
    pub fn first_cell(self, index: usize) -> usize {
        index * self.cells as usize / SPAN as usize
    }

    /// The most cells that `length` canvas pixels touch.
    pub fn extent(self, length: usize) -> usize {
        let end = length as i32 * self.cells * self.phases + (self.phases - 1) * SPAN;
        (end as usize).div_ceil((SPAN * self.phases) as usize)
    }

    /// Where a picture's pixels fall at a phase, from pixel `first` on.
    #[inline(always)]
    pub fn overlaps(self, first: usize, phase: u16) -> impl Iterator<Item = Overlap> {
        // In these units a pixel, a cell and a phase all have whole lengths.
        let (pixel, cell) = (self.cells * self.phases, SPAN * self.phases);
        (first as i32..).map(move |index| {
            let start = index * pixel + i32::from(phase) * SPAN;
            let inside = pixel.min(cell - start % cell);
            Overlap {
                cell: (start / cell) as usize,
                weights: [inside as f32 / cell as f32, (pixel - inside) as f32 / cell as f32],
            }
        })
    }
}
