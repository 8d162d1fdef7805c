//! Area averaging from the canvas's scale to a camera's.
//!
//! Pixels are promised bit for bit, so the order of the sums must not change: first from left to
//! right within each row, then from top to bottom.

use fearless_simd::{Level as SimdLevel, dispatch};
use tiny_skia::Pixmap;

use super::cache::Weigh;
use super::lens::{Lens, Overlap, Phase};

/// A picture at the canvas's scale, without the empty rows above and below it.
pub struct Picture {
    top: usize,
    height: usize,
    /// Column by column, so that averaging across adds whole vectors.
    bytes: Box<[u8]>,
}

impl Picture {
    /// Keeps the last `N` channels of premultiplied red, green, blue and alpha.
    pub fn new<const N: usize>(pixmap: &Pixmap) -> Self {
        let rows: Vec<_> =
            pixmap.data().as_chunks::<4>().0.chunks(pixmap.width() as usize).collect();
        let shows = |row: &&[[u8; 4]]| row.iter().any(|pixel| *pixel != [0; 4]);
        let top = rows.iter().position(shows).unwrap_or(0);
        let rows = &rows[top..=rows.iter().rposition(shows).unwrap_or(0)];
        let mut bytes = vec![0; rows.len() * rows[0].len() * N].into_boxed_slice();
        for (x, column) in bytes.as_chunks_mut::<N>().0.chunks_mut(rows.len()).enumerate() {
            for (pixel, row) in column.iter_mut().zip(rows) {
                pixel.copy_from_slice(&row[x][4 - N..]);
            }
        }
        Self { top, height: rows.len(), bytes }
    }

    /// The cells that it covers at a phase. `N` is as in [`Self::new`].
    pub fn resample<const N: usize>(&self, lens: &Lens, phase: Phase) -> Cells<N> {
        dispatch!(SimdLevel::new(), _simd => self.sum(lens, phase))
    }

    #[inline(always)]
    fn sum<const N: usize>(&self, lens: &Lens, phase: Phase) -> Cells<N> {
        let column_len = self.height * N;
        let width = lens.across.extent(self.bytes.len() / column_len);
        let mut narrowed = vec![0.0; width * column_len];
        let columns = self.bytes.chunks_exact(column_len);
        for (column, overlap) in columns.zip(lens.across.overlaps(0, phase.across)) {
            for (x, weight) in parts(overlap) {
                for (sum, &value) in narrowed[x * column_len..].iter_mut().zip(column) {
                    *sum += f32::from(value) * weight;
                }
            }
        }

        let top = lens.down.first_cell(self.top);
        let mut values = vec![[0.0; N]; width * (lens.down.extent(self.top + self.height) - top)];
        let narrowed = narrowed.as_chunks::<N>().0;
        for (row, overlap) in (0..self.height).zip(lens.down.overlaps(self.top, phase.down)) {
            for (y, weight) in parts(overlap) {
                for (x, sums) in values[(y - top) * width..][..width].iter_mut().enumerate() {
                    let (sum, value) = (*sums, narrowed[x * self.height + row]);
                    *sums = std::array::from_fn(|channel| sum[channel] + value[channel] * weight);
                }
            }
        }
        Cells { top, width, values }
    }
}

impl Weigh for Picture {
    fn heap_bytes(&self) -> usize {
        self.bytes.len()
    }
}

/// Each cell that a pixel has a part in, and its weight there.
#[inline(always)]
fn parts(Overlap { cell, weights }: Overlap) -> impl Iterator<Item = (usize, f32)> {
    let count = if weights[1] > 0.0 { 2 } else { 1 };
    (0..count).map(move |next| (cell + next, weights[next]))
}

/// A picture at a camera's scale, with channels from 0 to 255.
pub struct Cells<const N: usize> {
    /// How many empty rows of cells are left out above.
    pub top: usize,
    pub width: usize,
    /// Row by row.
    pub values: Vec<[f32; N]>,
}
