//! A state with a mended checksum is refused, or plays on with observations in their space.
#![no_main]

use cloudhop::env::{Autoreset, Batch, Config, Observations, Settings, StepOutput, Tiles, World};
use cloudhop::game::tiles::{Map, TileRules};
use cloudhop::render::Scene;
use std::sync::LazyLock;

static TILES: LazyLock<Config<Tiles>> = LazyLock::new(|| {
    let map = Map::parse(include_str!("../../python/cloudhop/maps/climb.txt")).unwrap();
    Config::new(Tiles::new(vec![map], false).unwrap(), TileRules::default(), Settings::default())
});

fn try_state<W: World>(config: &Config<W>, state: &[u8], mut choices: u32) {
    let mut batch = Batch::new(config.clone(), 1, Autoreset::NextStep).unwrap();
    if batch.load(&[0], &[state], |_| None).is_err() {
        return;
    }
    let mut row = vec![0.0; config.world.observation_len()];
    for _ in 0..100 {
        choices = choices.wrapping_mul(747_796_405).wrapping_add(1);
        let action = (choices >> 24) as u8 % config.world.action_count();
        let output = StepOutput {
            observations: Observations::Floats(&mut row),
            rewards: &mut [0.0],
            terminated: &mut [false],
            truncated: &mut [false],
            ..StepOutput::default()
        };
        batch.step(&[action], output).unwrap();
        assert!(row.iter().all(|value| value.abs() <= 1.0));
        batch.describe(0, &mut Scene::default());
    }
}

libfuzzer_sys::fuzz_target!(|state: &[u8]| {
    let body = &state[..state.len().saturating_sub(4)];
    let checksum = crc32fast::hash(body);
    for state in [state, &[body, &checksum.to_le_bytes()].concat()] {
        try_state(&Config::default(), state, checksum);
        try_state(&TILES, state, checksum);
    }
});
