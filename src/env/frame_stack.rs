//! Stacks of frames, laid out as Stable-Baselines3's `VecFrameStack` lays them out.
//!
//! A stack is a run of *cells*, each of which holds the same piece of every frame, oldest first.
//! With channels last a cell is one pixel; with channels first, or for a flat frame, there is one
//! cell. So pushing a frame moves the whole stack down by one piece, and fills the end of each cell.

use fearless_simd::{Level as SimdLevel, Simd, dispatch, prelude::*, u8x16, u8x64};

use crate::error::{Error, Result, ensure, try_collect};
use crate::memory::Streamer;

/// The most frames in a stack.
pub const MAX_FRAME_STACK: usize = 1024;
/// Bytes in a vector, and in each of the four blocks within which its bytes can be shuffled.
const VECTOR: usize = 64;
const BLOCK: usize = 16;
/// In a shuffle, marks a byte that an older frame fills.
const OLDER: u8 = 0x80;

/// What becomes of the frames that are in a stack when another comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Push {
    /// It is an episode's first, so they become zeros.
    First,
    /// It is the next, so the oldest is dropped.
    Next,
    /// It takes the place of the newest.
    Replace,
}

/// Which bytes of the new frame go into one vector of the stack.
#[derive(Clone)]
struct Shuffle {
    /// For each block, where in the frame its first new byte is.
    starts: [usize; VECTOR / BLOCK],
    /// For each byte, its offset from its block's start, or [`OLDER`].
    offsets: [u8; VECTOR],
}

/// The layout of one kind of stack.
#[derive(Clone)]
pub struct FrameStack {
    shape: Vec<usize>,
    depth: usize,
    frame_bytes: usize,
    piece_bytes: usize,
    /// Bytes in an element, and the channels to take apart into planes, if there are several.
    planes: Option<(usize, usize)>,
    /// For pieces too small to copy one by one: the shuffles until their pattern repeats.
    shuffles: Vec<Shuffle>,
}

impl FrameStack {
    /// For `depth` frames of this shape, whose last axis holds the channels.
    pub fn new(
        frame_shape: &[usize],
        element_bytes: usize,
        depth: usize,
        channels_first: bool,
    ) -> Result<Self> {
        check_depth(depth)?;
        let frame_bytes = frame_shape.iter().product::<usize>() * element_bytes;
        let (Some(&channels), 1..) = (frame_shape.last(), frame_bytes) else {
            return Err(Error::Invalid(format!(
                "frames of shape {frame_shape:?} cannot be stacked"
            )));
        };
        let shape = stacked_shape(frame_shape, depth, channels_first);
        let piece_bytes = if channels_first { frame_bytes } else { channels * element_bytes };
        let planes = (channels_first && channels > 1).then_some((element_bytes, channels));

        let cell_bytes = piece_bytes * depth;
        // How many bytes of the new frame lie before a byte of the stack.
        let new_before = |byte: usize| {
            byte / cell_bytes * piece_bytes
                + (byte % cell_bytes).saturating_sub(cell_bytes - piece_bytes)
        };
        let shuffle = |vector: usize| Shuffle {
            starts: std::array::from_fn(|block| new_before(vector * VECTOR + block * BLOCK)),
            offsets: std::array::from_fn(|lane| {
                let byte = vector * VECTOR + lane;
                let offset = new_before(byte) - new_before(byte / BLOCK * BLOCK);
                if new_before(byte + 1) > new_before(byte) { offset as u8 } else { OLDER }
            }),
        };
        // The pattern repeats after `cell_bytes` vectors, which hold 64 cells.
        let period = if piece_bytes < BLOCK && planes.is_none() { cell_bytes } else { 0 };
        let shuffles = try_collect((0..period).map(shuffle), "the frame stack")?;
        Ok(Self { shape, depth, frame_bytes, piece_bytes, planes, shuffles })
    }

    /// The shape of a stack.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Bytes in a frame.
    pub fn frame_bytes(&self) -> usize {
        self.frame_bytes
    }

    /// Bytes in a stack.
    pub fn stack_bytes(&self) -> usize {
        self.frame_bytes * self.depth
    }

    /// Pushes each of `frames` on to the stack in the same place of `stacks`, in the way that `how`
    /// gives for its number, if any. Copies the stacks to `out`, unless that is empty, and past
    /// the cache if it `streams`.
    pub fn push_all(
        &self,
        simd: SimdLevel,
        frames: &[u8],
        stacks: &mut [u8],
        (out, streams): (&mut [u8], bool),
        how: &dyn Fn(usize) -> Option<Push>,
    ) {
        let pairs =
            frames.chunks_exact(self.frame_bytes).zip(stacks.chunks_exact_mut(self.stack_bytes()));
        let mut copies = out.chunks_exact_mut(self.stack_bytes());
        dispatch!(simd, simd => {
            let mut streamer = Streamer::default();
            for (number, (frame, stack)) in pairs.enumerate() {
                if let Some(how) = how(number) {
                    self.push(simd, frame, stack, how);
                }
                match copies.next() {
                    Some(copy) if streams => streamer.copy(simd, stack, copy),
                    Some(copy) => copy.copy_from_slice(stack),
                    None => {}
                }
            }
        });
    }

    #[inline(always)]
    fn push<S: Simd>(&self, simd: S, frame: &[u8], stack: &mut [u8], how: Push) {
        let (piece_bytes, cell_bytes) = (self.piece_bytes, self.piece_bytes * self.depth);
        if how == Push::First {
            stack.fill(0);
        }
        let shift = if how == Push::Next { piece_bytes } else { 0 };
        let cells_done = self.push_by_shuffles(simd, frame, stack, shift);
        let (frame, stack) =
            (&frame[cells_done * piece_bytes..], &mut stack[cells_done * cell_bytes..]);
        if shift > 0 {
            stack.copy_within(shift.., 0);
        }
        for (piece, cell) in frame.chunks(piece_bytes).zip(stack.chunks_mut(cell_bytes)) {
            let newest = &mut cell[cell_bytes - piece_bytes..];
            match self.planes {
                None => newest.copy_from_slice(piece),
                Some((1, 3)) => split_colours(piece, newest),
                Some(planes) => split_channels(piece, newest, planes),
            }
        }
    }

    /// Does cells in runs of 64, while loads stay within the frame. Returns how many that was,
    /// which is never all.
    #[inline(always)]
    fn push_by_shuffles<S: Simd>(
        &self,
        simd: S,
        frame: &[u8],
        stack: &mut [u8],
        shift: usize,
    ) -> usize {
        if self.shuffles.is_empty() {
            return 0;
        }
        let runs = frame.len().saturating_sub(BLOCK) / (VECTOR * self.piece_bytes);
        let mut position = 0;
        for run in 0..runs {
            let frame = &frame[run * VECTOR * self.piece_bytes..];
            for Shuffle { starts, offsets } in &self.shuffles {
                let a = u8x16::from_slice(simd, &frame[starts[0]..][..BLOCK]);
                let b = u8x16::from_slice(simd, &frame[starts[1]..][..BLOCK]);
                let c = u8x16::from_slice(simd, &frame[starts[2]..][..BLOCK]);
                let d = u8x16::from_slice(simd, &frame[starts[3]..][..BLOCK]);
                let offsets = u8x64::load_array_ref(simd, offsets);
                let new = a.combine(b).combine(c.combine(d)).swizzle_dyn_within_blocks(offsets);
                let window = &mut stack[position..][..VECTOR + shift];
                let older = u8x64::from_slice(simd, &window[shift..]);
                offsets.simd_eq(OLDER).select(older, new).store_slice(&mut window[..VECTOR]);
                position += VECTOR;
            }
        }
        runs * VECTOR
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    ensure!(
        (1..=MAX_FRAME_STACK).contains(&depth),
        "frame_stack must be from 1 to {MAX_FRAME_STACK}, not {depth}"
    );
    Ok(())
}

pub(super) fn stacked_shape(
    frame_shape: &[usize],
    depth: usize,
    channels_first: bool,
) -> Vec<usize> {
    let mut shape = frame_shape.to_vec();
    if let Some(channels) = shape.last_mut() {
        *channels *= depth;
        shape.rotate_right(channels_first.into());
    }
    shape
}

/// [`split_channels`] for RGB bytes, in a form that the compiler vectorises.
#[inline(always)]
fn split_colours(pixels: &[u8], planes: &mut [u8]) {
    let pixels = pixels.as_chunks::<3>().0;
    let (reds, rest) = planes.split_at_mut(pixels.len());
    let (greens, blues) = rest.split_at_mut(pixels.len());
    for (((pixel, red), green), blue) in pixels.iter().zip(reds).zip(greens).zip(blues) {
        [*red, *green, *blue] = *pixel;
    }
}

/// Copies interleaved channels into one plane each.
fn split_channels(pixels: &[u8], planes: &mut [u8], (element_bytes, channels): (usize, usize)) {
    for (channel, plane) in planes.chunks_mut(pixels.len() / channels).enumerate() {
        let elements = pixels.chunks(element_bytes).skip(channel).step_by(channels);
        plane
            .chunks_mut(element_bytes)
            .zip(elements)
            .for_each(|(to, from)| to.copy_from_slice(from));
    }
}
