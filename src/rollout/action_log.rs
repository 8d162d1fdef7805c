//! The actions of a rollout, kept step by step and given back episode by episode.

use crate::error::{Error, Result, try_with_capacity, try_zeros};

const WHAT: &str = "the actions";

pub struct ActionLog {
    rows: usize,
    /// Every row's action, step after step.
    actions: Vec<u8>,
    /// For each episode that has ended: where its first action is, and how many it has.
    spans: Vec<[usize; 2]>,
}

impl ActionLog {
    pub fn new(rows: usize, episodes: usize) -> Result<Self> {
        Ok(Self { rows, actions: Vec::new(), spans: try_zeros(episodes, WHAT)? })
    }

    /// Makes room for one more step.
    pub fn make_room(&mut self) -> Result<()> {
        self.actions.try_reserve(self.rows).map_err(|_| Error::OutOfMemory(WHAT.into()))
    }

    pub fn push(&mut self, actions: &[u8]) {
        self.actions.extend_from_slice(actions);
    }

    /// Notes that an episode took the last `steps` actions of a row.
    pub fn close(&mut self, episode: usize, row: usize, steps: u64) {
        let steps = steps as usize;
        self.spans[episode] = [self.actions.len() - steps * self.rows + row, steps];
    }

    pub fn in_order(&self) -> Result<Vec<u8>> {
        let mut all = try_with_capacity(self.spans.iter().map(|[_, steps]| steps).sum(), WHAT)?;
        for &[first, steps] in &self.spans {
            all.extend((0..steps).map(|step| self.actions[first + step * self.rows]));
        }
        Ok(all)
    }
}
