//! The states that the search has reached.

use super::course::Launch;
use super::try_push;
use crate::error::Result;
use crate::game::motion::MAX_FRAME_SKIP;
use crate::policy::spots::Spots;

/// The spots from which each launch has been flown.
///
/// A state is needless once it has been reached with the same best height or a lower one. A lower
/// best height only keeps more clouds on the board below, so whatever can follow the state now
/// could follow it then, with more time left.
#[derive(Default)]
pub struct Visited<const WORDS: usize> {
    /// For each cloud and `ticks_ago`, the latest of its visits.
    latest: Vec<[Option<u32>; MAX_FRAME_SKIP as usize]>,
    visits: Vec<Visit<WORDS>>,
}

struct Visit<const WORDS: usize> {
    best: i32,
    stomped: u32,
    spots: Spots<WORDS>,
    /// The visit before it to the same cloud with the same `ticks_ago`.
    earlier: Option<u32>,
}

impl<const WORDS: usize> Visited<WORDS> {
    /// Makes room for launches from this many clouds.
    #[inline(always)]
    pub fn extend(&mut self, cloud_count: usize) -> Result<()> {
        (self.latest.len()..cloud_count).try_for_each(|_| try_push(&mut self.latest, [None; _]))
    }

    #[inline(always)]
    fn visits_to(&self, launch: Launch) -> impl Iterator<Item = usize> {
        let latest = self.latest[launch.cloud as usize][launch.ticks_ago as usize];
        std::iter::successors(latest, |&visit| self.visits[visit as usize].earlier)
            .map(|visit| visit as usize)
            .filter(move |&visit| self.visits[visit].stomped == launch.stomped)
    }

    /// Those of `spots` from which `launch` is not needless.
    #[inline(always)]
    pub fn unvisited(&self, launch: Launch, spots: Spots<WORDS>) -> Spots<WORDS> {
        let visits = self.visits_to(launch).map(|visit| &self.visits[visit]);
        let as_good = visits.filter(|visit| visit.best <= launch.best);
        as_good.fold(spots, |spots, visit| spots.without(visit.spots))
    }

    #[inline(always)]
    pub fn visit(&mut self, launch: Launch, spots: Spots<WORDS>) -> Result<()> {
        let Launch { cloud, ticks_ago, best, stomped } = launch;
        let same = self.visits_to(launch).find(|&visit| self.visits[visit].best == best);
        if let Some(visit) = same {
            self.visits[visit].spots = self.visits[visit].spots.union(spots);
            return Ok(());
        }
        let latest = &mut self.latest[cloud as usize][ticks_ago as usize];
        let earlier = latest.replace(self.visits.len() as u32);
        try_push(&mut self.visits, Visit { best, stomped, spots, earlier })
    }
}
