//! One game as bytes: a magic word, a version, the body in postcard, and a CRC-32 of all that.

use serde::{Deserialize, Serialize};
use std::sync::Arc;

use super::block::Seeding;
use super::lanes::LANES;
use super::levels::check_level;
use super::{Batch, Settings, World};
use crate::error::{Error, Result, ensure, try_with_capacity};
use crate::game::Outcome;
use crate::game::motion::TICKS_PER_SECOND;

const MAGIC: &[u8; 4] = b"CHOP";
const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Header<'a> {
    world: &'a str,
    settings: Settings,
}

#[derive(Serialize, Deserialize)]
struct Body<R, S> {
    rules: R,
    /// Only where `set_rules` has changed them.
    next_rules: Option<R>,
    seeding: Seeding,
    noise: u64,
    steps: u64,
    held: u8,
    outcome: Outcome,
    world: S,
}

type Loaded<W> = Body<<W as World>::Rules, <W as World>::Saved>;

impl<W: World> Batch<W> {
    /// A game's state, from which [`Batch::load`] continues bit for bit.
    #[allow(clippy::missing_panics_doc, reason = "writing to a vector does not fail")]
    pub fn save(&self, index: usize) -> Result<Vec<u8>> {
        self.check_begun()?;
        self.check_index(index)?;
        let (block, lane) = (&self.blocks[index / LANES], index % LANES);
        let (rules, next_rules) = (&*block.rules[lane], &*block.next_rules[lane]);
        let header = Header { world: W::NAME, settings: self.config.settings };
        let body = Body {
            rules,
            next_rules: (next_rules != rules).then_some(next_rules),
            seeding: block.seeding[lane],
            noise: block.noise[lane],
            steps: block.steps[lane],
            // A finished game still takes actions, and must save the same after them.
            held: if block.outcomes[lane] == Outcome::Playing { block.held[lane] as u8 } else { 0 },
            outcome: block.outcomes[lane],
            world: self.config.world.save(&block.state, lane),
        };
        let mut bytes =
            postcard::to_extend(&(MAGIC, VERSION, header, body), Vec::with_capacity(384))
                .expect("plain data serialises");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Loads one state into each of `indices`, or a lone state into all of them.
    ///
    /// `noise_seed` gives, for the n-th of `indices`, a seed that redraws its sticky-action noise.
    /// If any state is refused, none is loaded.
    pub fn load(
        &mut self,
        indices: &[usize],
        states: &[&[u8]],
        noise_seed: impl Fn(usize) -> Option<u64>,
    ) -> Result<()> {
        ensure!(
            states.len() == 1 || states.len() == indices.len(),
            "{} states for {} games",
            states.len(),
            indices.len()
        );
        self.check_targets(indices)?;
        let mut bodies = try_with_capacity(states.len(), "the states")?;
        for state in states {
            bodies.push(self.decode(state)?);
        }
        let mut shared = self.config.rules.clone();
        let mut share = |rules: &W::Rules| {
            if *shared != *rules {
                shared = Arc::new(rules.clone());
            }
            shared.clone()
        };
        for (position, (&index, body)) in indices.iter().zip(bodies.iter().cycle()).enumerate() {
            let (block, lane) = (&mut self.blocks[index / LANES], index % LANES);
            let level = body.seeding.level;
            self.config.world.load(&mut block.state, lane, &body.world, level, &body.rules);
            block.rules[lane] = share(&body.rules);
            block.next_rules[lane] = share(body.next_rules.as_ref().unwrap_or(&body.rules));
            block.seeding[lane] = body.seeding;
            // The last episode of a series is one that no play reaches, so this noise is new.
            block.noise[lane] =
                noise_seed(position).map_or(body.noise, |seed| Seeding::words(seed, u64::MAX).1);
            block.steps[lane] = body.steps;
            block.held[lane] = body.held.into();
            block.outcomes[lane] = body.outcome;
            block.over &= !(1 << lane);
            block.over |= u64::from(body.outcome != Outcome::Playing) << lane;
        }
        self.begun = true;
        Ok(())
    }

    fn check_targets(&self, indices: &[usize]) -> Result<()> {
        indices.iter().try_for_each(|&index| self.check_index(index))?;
        let mut sorted = indices.to_vec();
        sorted.sort_unstable();
        if let Some(&[twice, _]) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Invalid(format!("indices holds game {twice} twice")));
        }
        if indices.len() < self.len() { self.check_begun() } else { Ok(()) }
    }

    fn decode(&self, state: &[u8]) -> Result<Loaded<W>> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::Invalid(format!("the state is damaged: {cause}"))
        };
        ensure!(state.starts_with(MAGIC), "the state is damaged, or is not a Cloud Hop state");
        let Some((signed @ [_, _, _, _, version, rest @ ..], checksum)) = state.split_last_chunk()
        else {
            return Err(damaged(&"it is cut short"));
        };
        if crc32fast::hash(signed) != u32::from_le_bytes(*checksum) {
            return Err(damaged(&"its checksum does not match"));
        }
        ensure!(
            *version == VERSION,
            "the state has format version {version}, and this release reads {VERSION}: upgrade"
        );
        let (header, rest) = postcard::take_from_bytes(rest).map_err(|error| damaged(&error))?;
        self.check_header(&header)?;
        let (body, rest) =
            postcard::take_from_bytes(rest).map_err(|_| damaged(&"its contents are malformed"))?;
        if !rest.is_empty() {
            return Err(damaged(&"bytes follow its end"));
        }
        self.check_body(&body).map_err(|cause| {
            Error::Invalid(format!("the state is impossible in this environment: {cause}"))
        })?;
        Ok(body)
    }

    fn check_header(&self, Header { world, settings }: &Header) -> Result<()> {
        ensure!(*world == W::NAME, "the state is of the {world} game, not the {} game", W::NAME);
        let describe = |settings: &Settings| {
            let seconds = |ticks| (ticks as f64 / f64::from(TICKS_PER_SECOND)).to_string();
            [
                ("frame_skip", settings.frame_skip.to_string()),
                ("time_limit", settings.time_limit_ticks.map_or("None".into(), seconds)),
                ("repeat_action_probability", settings.repeat_action_probability.to_string()),
            ]
        };
        if *settings != self.config.settings {
            let pairs = describe(settings).into_iter().zip(describe(&self.config.settings));
            let differences: Vec<_> = pairs
                .filter(|(theirs, ours)| theirs != ours)
                .map(|((name, theirs), (_, ours))| format!("{name}={theirs}, not {ours}"))
                .collect();
            return Err(Error::Invalid(format!(
                "the state was made under {}",
                differences.join("; ")
            )));
        }
        Ok(())
    }

    fn check_body(&self, body: &Loaded<W>) -> Result<()> {
        let world = &self.config.world;
        check_level(world, body.seeding.level)?;
        ensure!(body.held < world.action_count(), "its held action is out of range");
        let Settings { frame_skip, time_limit_ticks, .. } = self.config.settings;
        let limit = time_limit_ticks.map_or(i64::MAX as u64, |t| t.div_ceil(frame_skip as u64));
        ensure!(
            body.steps < limit || (body.steps == limit && body.outcome != Outcome::Playing),
            "its clock is past the time limit"
        );
        world.check(&body.world, body.seeding.level, &body.rules, body.outcome)
    }
}
