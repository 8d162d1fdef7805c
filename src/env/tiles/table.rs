//! The maps of a batch, and how they are replaced while games are under way.

use std::sync::Arc;

use super::Tiles;
use crate::env::{Batch, LevelSource};
use crate::error::{Error, Result, ensure, try_collect, try_with_capacity};
use crate::game::tiles::Map;

/// The maps of the levels, and after them the retired ones: those that games were still playing
/// when the levels' maps were replaced. A game knows its map by its slot in this list.
#[derive(Debug)]
pub struct MapTable {
    maps: Vec<Map>,
    /// The level that each retired map had, in rising order.
    retired_levels: Vec<u64>,
}

impl MapTable {
    pub fn new(maps: Vec<Map>) -> Result<Self> {
        ensure!(!maps.is_empty(), "map must hold at least one map");
        Ok(Self { maps, retired_levels: Vec::new() })
    }

    /// Takes maps with the levels that they had, in rising order.
    fn with_retired(mut self, retired: impl ExactSizeIterator<Item = (u64, Map)>) -> Result<Self> {
        let count = retired.len();
        let room = self.maps.try_reserve(count).and(self.retired_levels.try_reserve(count));
        room.map_err(|_| Error::OutOfMemory("the maps".into()))?;
        for (level, map) in retired {
            self.retired_levels.push(level);
            self.maps.push(map);
        }
        Ok(self)
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Map] {
        &self.maps
    }

    #[inline(always)]
    pub fn get(&self, slot: u32) -> &Map {
        &self.maps[slot as usize]
    }

    #[inline(always)]
    pub fn levels(&self) -> &[Map] {
        &self.maps[..self.maps.len() - self.retired_levels.len()]
    }

    /// The slot of the map with this fingerprint that is, or was, the given level.
    #[inline(always)]
    pub fn find(&self, level: u64, fingerprint: u32) -> Option<u32> {
        let (fits, levels) = (|map: &Map| map.fingerprint() == fingerprint, self.levels());
        if levels.get(level as usize).is_some_and(fits) {
            return Some(level as u32);
        }
        let first = self.retired_levels.partition_point(|&other| other < level);
        let end = self.retired_levels.partition_point(|&other| other <= level);
        let mut slots = levels.len() + first..levels.len() + end;
        slots.find(|&slot| fits(&self.maps[slot])).map(|slot| slot as u32)
    }
}

impl Batch<Tiles> {
    /// Makes `maps` the levels. Each game finishes its episode on the map that it has.
    ///
    /// Later episodes draw evenly from all of them: levels that were chosen by number before are
    /// forgotten, since the numbers now mean other maps.
    pub fn set_maps(&mut self, maps: Vec<Map>) -> Result<()> {
        let (old, first_retired) = (&self.config.world.maps, maps.len());
        let mut in_play = try_with_capacity(self.len(), "the maps")?;
        for block in self.blocks.iter().filter(|_| self.begun) {
            let lanes = 0..block.len;
            in_play.extend(lanes.map(|lane| (block.seeding[lane].level, block.state.slot[lane])));
        }
        in_play.sort_unstable();
        in_play.dedup();
        let retired = in_play.iter().map(|&(level, slot)| (level, old.get(slot).clone()));
        let maps = Arc::new(MapTable::new(maps)?.with_retired(retired)?);
        let world = Tiles { maps, ..self.config.world };

        self.levels = LevelSource::range(&world, 0, None)?;
        self.config.world = world;
        for block in &mut self.blocks {
            for lane in 0..block.len {
                let slot = &mut block.state.slot[lane];
                let place = in_play.binary_search(&(block.seeding[lane].level, *slot));
                *slot = place.map_or(0, |place| (first_retired + place) as u32);
            }
            block.custom.iter_mut().for_each(|custom| custom.orders.level = None);
        }
        Ok(())
    }

    /// The maps that games were playing at the last [`Batch::set_maps`], each with its old level.
    pub fn retired_maps(&self) -> impl Iterator<Item = (u64, &Map)> {
        let table = &self.config.world.maps;
        table.retired_levels.iter().copied().zip(&table.maps[table.levels().len()..])
    }

    /// Lets a new batch load the states of another, given that one's [`Batch::retired_maps`].
    pub fn set_retired_maps(&mut self, mut retired: Vec<(u64, Map)>) -> Result<()> {
        ensure!(!self.begun, "retired maps can only be given before the first reset");
        retired.sort_unstable_by_key(|&(level, _)| level);
        let levels = try_collect(self.config.world.maps.levels().iter().cloned(), "the maps")?;
        self.config.world.maps =
            Arc::new(MapTable::new(levels)?.with_retired(retired.into_iter())?);
        Ok(())
    }
}
