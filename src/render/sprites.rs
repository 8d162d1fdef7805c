//! Pictures as bytes at a camera's scale, each made when it is first drawn at that phase.
//!
//! All cameras share two caches, whose budgets bound the renderer's memory. A sprite that was
//! dropped costs a few microseconds to make again from its picture, and a picture a hundred.

use super::art::{Art, Subject};
use super::backdrop::{OPAQUE, WIDEST_VECTOR};
use super::blit::{CHUNK, Planes};
use super::cache::{Cache, FAMILY_SHIFT, OpenTable, Table, Weigh};
use super::lens::{Colour, Lens, Phase, byte, luma};
use super::resample::{Cells, Picture};

static PICTURES: Cache<Picture> = Cache::new(13, 48 << 20);
static SPRITES: Cache<Sprite> = Cache::new(18, 96 << 20);

/// The sprites of all cameras.
pub fn open() -> OpenTable<Sprite> {
    SPRITES.open()
}

/// One picture at one phase of one camera.
pub struct Sprite {
    /// How many empty rows are left out above.
    pub top: u16,
    rows: u16,
    row_len: u16,
    /// Laid out by [`Self::thing`], [`Self::sky`] or [`Self::layer`].
    pub bytes: Box<[u8]>,
}

impl Table<Sprite> {
    #[inline(always)]
    pub fn sprite(&self, lens: &Lens, art: Art, phase: Phase) -> &Sprite {
        let place = u64::from(phase.across) * lens.down.phases as u64 + u64::from(phase.down);
        let key = (lens.id() << Art::ID_BITS | art.id()) << FAMILY_SHIFT | place;
        self.get(key, move || Sprite::new(lens, art, phase))
    }
}

impl Sprite {
    #[cold]
    fn new(lens: &Lens, art: Art, phase: Phase) -> Self {
        match art.subject {
            Subject::DaySky | Subject::NightSky => {
                Self::sky(lens, &cells(&lens.for_backgrounds(), art, phase))
            }
            Subject::Pattern => Self::layer(lens, &cells(&lens.for_backgrounds(), art, phase)),
            _ => Self::thing(lens, &cells(lens, art, phase)),
        }
    }

    /// The two [`Planes`], one after the other.
    fn thing(lens: &Lens, Cells { top, width, values }: &Cells<4>) -> Self {
        let channels = lens.colour.channels();
        let plane_len = values.len() * channels;
        let mut bytes = vec![0; 2 * plane_len + CHUNK].into_boxed_slice();
        let (colours, transparencies) = bytes.split_at_mut(plane_len);
        write_colours(lens.colour, values, colours, |value, _| value);
        let transparency = |cell: &[f32; 4]| 255 - byte(cell[3]);
        match lens.colour {
            Colour::Rgb => write(values, transparencies, |cell| [transparency(cell); 3]),
            Colour::Gray => write(values, transparencies, |cell| [transparency(cell)]),
        }
        let (rows, row_len) = (values.len() / width, width * channels);
        Self { top: *top as u16, rows: rows as u16, row_len: row_len as u16, bytes }
    }

    /// Opaque rows, as in a frame.
    fn sky(lens: &Lens, cells: &Cells<4>) -> Self {
        let mut bytes = vec![0; cells.values.len() * lens.colour.channels()];
        // The first and last rows are only partly covered.
        write_colours(lens.colour, &cells.values, &mut bytes, |value, alpha| value * 255.0 / alpha);
        Self::background(bytes)
    }

    /// One byte of opacity for each pixel of a frame, and then the first vector again.
    /// What passes the bottom comes back at the top.
    fn layer(lens: &Lens, Cells { top, width, values }: &Cells<1>) -> Self {
        let mut wrapped = vec![0.0; width * lens.down.cells as usize];
        for (at, [alpha]) in (0..wrapped.len()).cycle().skip(top * width).zip(values) {
            wrapped[at] += alpha;
        }
        let repeated = wrapped.iter().cycle().take(wrapped.len() + WIDEST_VECTOR);
        Self::background(repeated.map(|&alpha| byte(alpha * f32::from(OPAQUE) / 255.0)).collect())
    }

    fn background(bytes: Vec<u8>) -> Self {
        Self { top: 0, rows: 0, row_len: 0, bytes: bytes.into() }
    }

    /// Starts loading its first bytes. The processor foresees the rest of a large one.
    #[inline(always)]
    pub fn prefetch(&self) {
        crate::memory::prefetch(self.bytes.as_ptr(), 6 * 64);
    }

    #[inline(always)]
    pub fn planes(&self) -> Planes<'_> {
        let (row_len, rows) = (usize::from(self.row_len), usize::from(self.rows));
        Planes { colour: &self.bytes, transparency: &self.bytes[rows * row_len..], row_len, rows }
    }
}

impl Weigh for Sprite {
    fn heap_bytes(&self) -> usize {
        self.bytes.len()
    }
}

fn cells<const N: usize>(lens: &Lens, art: Art, phase: Phase) -> Cells<N> {
    PICTURES
        .open()
        .get(art.id() << FAMILY_SHIFT, || Picture::new::<N>(&art.draw()))
        .resample(lens, phase)
}

/// Writes each cell in a camera's colour. `adjust` is given each channel and the cell's alpha.
fn write_colours(
    colour: Colour,
    cells: &[[f32; 4]],
    bytes: &mut [u8],
    adjust: impl Fn(f32, f32) -> f32,
) {
    match colour {
        Colour::Rgb => {
            write(cells, bytes, |&[rgb @ .., alpha]| rgb.map(|value| byte(adjust(value, alpha))));
        }
        Colour::Gray => write(cells, bytes, |&[rgb @ .., alpha]| [byte(adjust(luma(rgb), alpha))]),
    }
}

fn write<const N: usize>(
    cells: &[[f32; 4]],
    bytes: &mut [u8],
    pixel: impl Fn(&[f32; 4]) -> [u8; N],
) {
    for (bytes, cell) in bytes.as_chunks_mut().0.iter_mut().zip(cells) {
        *bytes = pixel(cell);
    }
}
