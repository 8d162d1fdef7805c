//! The built-in players by name, and what each needs in order to play.

use std::str::FromStr;

use super::{Expert, Greedy, Policy, Random};
use crate::env::sky::observation::LEN;
use crate::env::{Config, Sky, Tiles, World};
use crate::error::{Error, Result, ensure};

/// A player that needs no file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    /// [`Random`]
    Random,
    /// [`Greedy`]
    Greedy,
    /// [`Expert`]
    Expert,
}

impl FromStr for BuiltIn {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "random" => Ok(Self::Random),
            "greedy" => Ok(Self::Greedy),
            "expert" => Ok(Self::Expert),
            _ => Err(Error::Invalid(format!("there is no built-in player {name:?}"))),
        }
    }
}

impl BuiltIn {
    /// The player as a function of one observation, unless that cannot tell it enough.
    pub fn reader(self, config: &Config<Sky>) -> Result<impl Fn(&[f32; LEN]) -> u8> {
        const INSTEAD: &str =
            "give its name to evaluate(), or call expert_actions() on the environment";
        let (rules, frame_skip) = (config.rules, config.settings.frame_skip());
        ensure!(self != Self::Random, "random reads no observation");
        ensure!(
            config.rule_sets().iter().all(|set| set.physics() == rules.physics()),
            "under rule_sets, an observation does not say which rules a level has: {INSTEAD}"
        );
        ensure!(
            self != Self::Expert || config.world.flash_ticks().is_none(),
            "under flash_ticks, most observations show the expert no cloud: {INSTEAD}"
        );
        if self == Self::Expert {
            for set in config.rule_sets().iter().chain([&rules]) {
                Expert::check_observation(set, frame_skip)
                    .map_err(|reason| Error::Invalid(format!("{reason}: {INSTEAD}")))?;
            }
        }
        let choose =
            if self == Self::Expert { Expert::from_observation } else { Greedy::from_observation };
        Ok(move |observation: &[f32; LEN]| choose(&rules, frame_skip, observation))
    }
}

/// A world that built-in players can be asked to play.
pub trait HasPlayers: World {
    /// The player, unless it cannot play this world.
    fn player(player: BuiltIn) -> Result<&'static dyn Policy<Self>>;
}

impl HasPlayers for Sky {
    fn player(player: BuiltIn) -> Result<&'static dyn Policy<Self>> {
        Ok(match player {
            BuiltIn::Random => &Random,
            BuiltIn::Greedy => &Greedy,
            BuiltIn::Expert => &Expert,
        })
    }
}

impl HasPlayers for Tiles {
    fn player(player: BuiltIn) -> Result<&'static dyn Policy<Self>> {
        ensure!(player == BuiltIn::Random, "of the built-in players, only random can play a map");
        Ok(&Random)
    }
}
