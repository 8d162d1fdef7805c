//! One game as bytes: a magic word, a version, the body in postcard, and a CRC-32 of all that.
//!
//! Version 2 is version 1 followed by [`Extras`]. A game that has none is written as version 1.

use serde::{Deserialize, Serialize};

use super::block::{Custom, Orders, Seeding};
use super::curriculum::Tried;
use super::frame_stack::Push;
use super::lanes::LANES;
use super::levels::check_level;
use super::world::{Arrival, Storage};
use super::{Batch, Settings, World};
use crate::error::{Error, Result, ensure, try_with_capacity, try_zeros};
use crate::game::Outcome;
use crate::game::motion::TICKS_PER_SECOND;

const MAGIC: &[u8; 4] = b"CHOP";
const NEWEST_VERSION: u8 = 2;
/// No state is longer, but for its frames.
const MOST_BYTES: usize = 1024;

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

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Extras<'a> {
    /// The fingerprint of the rule sets, and [`Orders::changed`].
    rule_sets: Option<(u32, u16)>,
    next_level: Option<u64>,
    #[serde(borrow)]
    frames: Option<Frames<'a>>,
}

/// A game's whole stacked observation.
#[derive(PartialEq, Serialize, Deserialize)]
struct Frames<'a> {
    /// The sides of a stack, and ones after them.
    shape: [usize; 3],
    depth: usize,
    channels_first: bool,
    #[serde(with = "serde_bytes")]
    bytes: &'a [u8],
}

struct Decoded<'a, W: World> {
    body: Body<W::Rules, <W::State as Storage<W>>::Saved>,
    custom: Custom<W::Rules>,
    frames: Option<&'a [u8]>,
}

impl<R, S> Body<R, S> {
    fn arrival(&self) -> Arrival<'_, R> {
        Arrival { level: self.seeding.level, rules: &self.rules, outcome: self.outcome }
    }
}

impl<W: World> Batch<W> {
    /// A game's state, from which [`Batch::load`] continues bit for bit.
    #[allow(clippy::missing_panics_doc, reason = "the buffer holds the longest state")]
    pub fn save(&self, index: usize) -> Result<Vec<u8>> {
        self.check_begun()?;
        self.check_index(index)?;
        let (block, lane, config) = (&self.blocks[index / LANES], index % LANES, &self.config);
        let (rules, orders) = (*block.rules(config, lane), block.orders(lane));
        let header = Header { world: W::State::NAME, settings: config.settings };
        let body = Body {
            rules,
            next_rules: match config.rule_sets_fingerprint() {
                Some(_) => orders.rules,
                None => Some(orders.rules.unwrap_or(config.rules)).filter(|next| *next != rules),
            },
            seeding: block.seeding[lane],
            noise: block.noise[lane],
            steps: block.steps[lane],
            held: block.held_action(lane),
            outcome: block.outcomes[lane],
            world: block.state.save(&config.world, lane),
        };
        let extras = Extras {
            rule_sets: config.rule_sets_fingerprint().map(|sets| (sets, orders.changed)),
            next_level: orders.level,
            frames: self.frames(self.history(index)),
        };
        let mut bytes = try_zeros(MOST_BYTES + config.history_bytes(), "the state")?;
        let written = if extras == Extras::default() {
            postcard::to_slice(&(MAGIC, 1u8, header, body), &mut bytes)
        } else {
            postcard::to_slice(&(MAGIC, 2u8, header, body, extras), &mut bytes)
        };
        let len = written.expect("plain data serialises").len();
        bytes.truncate(len);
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
        self.check_distinct(indices)?;
        if indices.len() < self.len() {
            self.check_begun()?;
        }
        let (mut games, mut tried) =
            (try_with_capacity(states.len(), "the states")?, Tried::default());
        for state in states {
            games.push(self.decode(state, &mut tried)?);
        }
        let pairs = indices.iter().zip(games.iter().cycle());
        for (&index, _) in pairs.clone().filter(|(_, game)| !game.custom.is_empty()) {
            self.blocks[index / LANES].allow_custom()?;
        }
        for (position, (&index, Decoded { body, custom, frames })) in pairs.enumerate() {
            let (block, lane) = (&mut self.blocks[index / LANES], index % LANES);
            block.state.load(&self.config.world, lane, &body.world, &body.arrival());
            if let Some(slot) = block.custom.get_mut(lane) {
                *slot = *custom;
            }
            block.seeding[lane] = body.seeding;
            // The last episode of a series is one that no play reaches, so this noise is new.
            block.noise[lane] =
                noise_seed(position).map_or(body.noise, |seed| Seeding::words(seed, u64::MAX).1);
            block.steps[lane] = body.steps;
            block.held[lane] = body.held.into();
            block.set_outcome(lane, body.outcome);
            if let (Some(stacks), Some(frames)) = (&mut self.stacks, frames) {
                let stack = stacks.of(index);
                stacks.bytes[stack].copy_from_slice(frames);
            }
            let how = if frames.is_some() { Push::Replace } else { Push::First };
            self.push_frames(index..index + 1, |_, _| Some(how));
        }
        self.begun = true;
        Ok(())
    }

    /// What curricula have asked of the games. Before its first reset, a batch holds nothing else.
    /// Unlike a state, this is only for the release that wrote it.
    pub fn save_orders(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for index in 0..self.len() {
            let orders = self.blocks[index / LANES].orders(index % LANES);
            if orders != Orders::NONE {
                bytes
                    .try_reserve(MOST_BYTES)
                    .map_err(|_| Error::OutOfMemory("the state".into()))?;
                bytes = postcard::to_extend(&(index, orders), bytes).map_err(|e| damaged(&e))?;
            }
        }
        Ok(bytes)
    }

    /// Takes what [`Batch::save_orders`] gave.
    pub fn load_orders(&mut self, mut bytes: &[u8]) -> Result<()> {
        let (mut indices, mut all, mut tried) = (Vec::new(), Vec::new(), Tried::default());
        while !bytes.is_empty() {
            let ((index, orders), rest) =
                postcard::take_from_bytes(bytes).map_err(|e| damaged(&e))?;
            self.check_index(index)?;
            self.check_orders(&orders, &mut tried)?;
            let room = indices.try_reserve(1).and(all.try_reserve(1));
            room.map_err(|_| Error::OutOfMemory("the state".into()))?;
            indices.push(index);
            all.push(orders);
            bytes = rest;
        }
        self.give_orders(&indices, |position, orders| *orders = all[position])
    }

    /// `bytes` as this batch's kind of stack, if it stacks frames.
    fn frames<'a>(&self, bytes: &'a [u8]) -> Option<Frames<'a>> {
        let view = self.config.view();
        let sides = self.stacks.as_ref().filter(|_| view.frame_stack() > 1)?.layout.shape();
        let shape = std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1));
        Some(Frames {
            shape,
            depth: view.frame_stack(),
            channels_first: view.channels_first(),
            bytes,
        })
    }

    fn decode<'a>(&self, state: &'a [u8], tried: &mut Tried) -> Result<Decoded<'a, W>> {
        ensure!(state.starts_with(MAGIC), "the state is damaged, or is not a Cloud Hop state");
        let Some((signed @ [_, _, _, _, version, rest @ ..], checksum)) = state.split_last_chunk()
        else {
            return Err(damaged(&"it is cut short"));
        };
        if crc32fast::hash(signed) != u32::from_le_bytes(*checksum) {
            return Err(damaged(&"its checksum does not match"));
        }
        ensure!(
            (1..=NEWEST_VERSION).contains(version),
            "the state has format version {version}, and this release reads up to {NEWEST_VERSION}: \
             upgrade"
        );
        let (header, rest) = postcard::take_from_bytes(rest).map_err(|error| damaged(&error))?;
        self.check_header(&header)?;
        let malformed = |_| damaged(&format!("its contents are malformed for version {version}"));
        let (body, rest): (Body<_, _>, _) = postcard::take_from_bytes(rest).map_err(malformed)?;
        let (extras, rest) = match version {
            1 => (Extras::default(), rest),
            _ => postcard::take_from_bytes(rest).map_err(malformed)?,
        };
        if !rest.is_empty() {
            return Err(damaged(&"bytes follow its end"));
        }
        let custom = self.custom_of(&body, &extras)?;
        let game = Decoded { body, custom, frames: self.checked_frames(extras.frames)? };
        self.check_game(&game, tried).map_err(|cause| match cause {
            Error::Invalid(cause) => {
                Error::Invalid(format!("the state is impossible in this environment: {cause}"))
            }
            other => other,
        })?;
        Ok(game)
    }

    fn check_header(&self, Header { world, settings }: &Header) -> Result<()> {
        let name = W::State::NAME;
        ensure!(*world == name, "the state is of the {world} game, not the {name} game");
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

    /// How a saved game departs from this batch's config, which need not be the one that made it.
    fn custom_of<S>(&self, body: &Body<W::Rules, S>, extras: &Extras) -> Result<Custom<W::Rules>> {
        let config = &self.config;
        ensure!(
            extras.rule_sets.map(|(sets, _)| sets) == config.rule_sets_fingerprint(),
            "the state was made under other rule_sets"
        );
        let (rules, changed) = match extras.rule_sets {
            Some((_, changed)) => (body.next_rules, changed),
            None => (body.next_rules.or(Some(body.rules)).filter(|next| *next != config.rules), 0),
        };
        Ok(Custom {
            rules: Some(body.rules).filter(|own| own != config.rules_of(body.seeding.level)),
            orders: Orders { rules, changed, level: extras.next_level },
        })
    }

    /// The saved frames, if there are some and this batch stacks frames.
    fn checked_frames<'a>(&self, saved: Option<Frames<'a>>) -> Result<Option<&'a [u8]>> {
        let Some(saved) = saved else { return Ok(None) };
        let Some(ours) = self.frames(saved.bytes) else { return Ok(None) };
        ensure!(
            saved == ours && saved.bytes.len() == self.config.history_bytes(),
            "the state's frames were made under another obs_type, image_size, frame_stack or \
             channels_first"
        );
        let in_space = |float: &[u8; 4]| f32::from_le_bytes(*float).abs() <= 1.0;
        ensure!(
            self.config.view().camera().is_some() || saved.bytes.as_chunks().0.iter().all(in_space),
            "the state is damaged: its frames are out of range"
        );
        Ok(Some(saved.bytes))
    }

    fn check_game(
        &self,
        Decoded { body, custom, .. }: &Decoded<W>,
        tried: &mut Tried,
    ) -> Result<()> {
        let world = &self.config.world;
        ensure!(body.held < world.action_count(), "its held action is out of range");
        let Settings { frame_skip, time_limit_ticks, .. } = self.config.settings;
        let limit = time_limit_ticks.map_or(i64::MAX as u64, |t| t.div_ceil(frame_skip as u64));
        ensure!(
            body.steps < limit || (body.steps == limit && body.outcome != Outcome::Playing),
            "its clock is past the time limit"
        );
        self.check_orders(&custom.orders, tried)?;
        W::State::check(world, &body.world, &body.arrival())
    }

    fn check_orders(&self, orders: &Orders<W::Rules>, tried: &mut Tried) -> Result<()> {
        orders.level.map_or(Ok(()), |level| check_level(&self.config.world, level))?;
        self.config.check_orders(orders, tried)
    }
}

fn damaged(cause: &dyn std::fmt::Display) -> Error {
    Error::Invalid(format!("the state is damaged: {cause}"))
}
