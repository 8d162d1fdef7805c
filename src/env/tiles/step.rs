//! A step of sixteen games at a time, and its reward.

use fearless_simd::{i32x16, prelude::*};

use super::{GOAL_BONUS, Objective, TileState, Tiles};
use crate::env::lanes::{self, LANES, Lanes, Vector, load, store};
use crate::env::world::BlockStep;
use crate::game::motion::{METRE_PX, PX, metres};
use crate::game::tiles::patch::{Move, PATCH_ROWS};
use crate::game::tiles::{TILE, TILE_PX, outcome_of, row_at};
use crate::game::{Chick, Outcome};

impl Tiles {
    #[inline(always)]
    pub(super) fn step_block<S: Simd>(&self, simd: S, state: &mut TileState, step: &mut BlockStep) {
        let (mut earned, mut codes): (Lanes<i32>, Lanes<i32>) = ([0; LANES], [0; LANES]);
        let (zero, one) = (i32x16::splat(simd, 0), i32x16::splat(simd, 1));
        let mut rows_risen = [0; LANES];
        let (mut ended, mut risen, mut using_up) = (0, 0, 0);
        for group in lanes::groups(step.len) {
            state.chicks.take_actions(simd, group, step.outcomes, step.actions, step.ticks);
            let playing = load(simd, step.outcomes, group).simd_eq(Outcome::Playing as i32);
            let before = Move {
                chick: state.chicks.group(simd, group),
                standing: load(simd, &state.standing, group).simd_ne(0),
                action: load(simd, step.actions, group),
                physics: state.chicks.group_physics(simd, group),
                auto_jump: self.auto_jump,
                ticks: step.ticks,
            };
            let corner = before.corner();
            let rows = state.rows::<S, PATCH_ROWS>(simd, self.maps.slots(), group, corner.row);
            let mut gone = zero;
            let after = before.play(
                corner,
                &rows,
                #[inline(always)]
                |bits, _| gone |= bits,
            );

            let bests = [before.chick.best, after.chick.best];
            let units = self.earned(simd, state, group, bests, after.outcome);
            store(playing.select(units, zero), &mut earned, group);
            store(after.outcome, &mut codes, group);
            ended |= lanes::bits(playing & after.outcome.simd_ne(0), group);

            // Clouds go in few steps. Those games are left as they were, for the pass below.
            let is_done = playing & gone.simd_eq(0);
            using_up |= lanes::bits(playing & !is_done, group);
            let chick = Chick::select(is_done, after.chick, before.chick);
            let standing = is_done & after.standing | !is_done & before.standing;
            store(standing.select(one, zero), &mut state.standing, group);

            // The origin follows the best height.
            let rise = row_at(chick.best);
            let (y, best) = (chick.y - rise * TILE, chick.best - rise * TILE);
            state.chicks.set_group(group, Chick { y, best, ..chick });
            if rise.simd_ne(0).any_true() {
                state.raise_origins(simd, group, rise);
                store(rise, &mut rows_risen, group);
                risen |= lanes::bits(rise.simd_ne(0), group);
            }
        }
        let games = lanes::first(step.len);
        for lane in lanes::each(using_up & games) {
            self.step_alone(state, lane, step.actions[lane], step.ticks);
        }
        for lane in lanes::each(risen & games) {
            state.vanished[lane].lower(rows_risen[lane] * TILE_PX);
        }
        for lane in lanes::each(ended & games) {
            step.outcomes[lane] = outcome_of(codes[lane]);
        }
        for (reward, &units) in step.rewards.iter_mut().zip(&earned) {
            *reward = metres(units.into());
        }
    }

    /// The rewards of a group, in vertical units, where the best heights were and are `bests`.
    #[inline(always)]
    fn earned<S: Simd>(
        &self,
        simd: S,
        state: &TileState,
        group: usize,
        [before, after]: [Vector<S>; 2],
        outcome: Vector<S>,
    ) -> Vector<S> {
        if self.objective == Objective::Height {
            return after - before;
        }
        // No step rises through a whole patch, so a farther limit acts as that one does.
        let rows = load(simd, &state.lowest_goal_row, group) - load(simd, &state.origin_row, group);
        let limit = rows.max(0).min(PATCH_ROWS as i32) * TILE;
        let at_goal = limit + GOAL_BONUS * METRE_PX * PX;
        outcome.simd_eq(Outcome::Goal as i32).select(at_goal, after.min(limit)) - before.min(limit)
    }

    /// The step of a game in which a cloud goes.
    #[inline(never)]
    fn step_alone(&self, state: &mut TileState, lane: usize, action: i32, ticks: i32) {
        let (mut climber, clock) = (state.climber(lane), state.chicks.pose(lane).clock);
        let course = self.course(state.slot[lane], state.chicks.physics(lane));
        let vanished = &mut state.vanished[lane];
        let (_, shift_px) =
            climber.step(course, action, ticks, |cloud| vanished.push(cloud, clock));
        if shift_px > 0 {
            vanished.lower(shift_px);
        }
        state.set_climber(lane, climber);
    }
}
