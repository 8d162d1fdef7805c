//! The built-in players, and the choice of actions from a policy's scores.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::array_of;
use super::config::PyConfig;
use crate::env::sky::observation::LEN;
use crate::error::ensure;
use crate::policy::{self, BuiltIn, Random};

/// A built-in player for one game.
#[pyclass(name = "Player", module = "cloudhop._core", frozen)]
pub struct PyPlayer {
    pub(super) player: BuiltIn,
    config: Py<PyConfig>,
}

#[pymethods]
impl PyPlayer {
    #[new]
    fn new(name: &str, config: Py<PyConfig>) -> PyResult<Self> {
        let player = name.parse()?;
        if player != BuiltIn::Random {
            config.get().endless(name)?;
        }
        Ok(Self { player, config })
    }

    /// Raises unless observations alone are enough for it to play its game.
    fn check_standalone(&self) -> PyResult<()> {
        if self.player != BuiltIn::Random {
            self.player.reader(self.config.get().endless("the player")?).map(drop)?;
        }
        Ok(())
    }

    /// The actions for rows of observations, each with a random word.
    fn act<'py>(
        &self,
        observations: &Bound<'py, PyAny>,
        noise: PyReadonlyArray1<u64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, config) = (observations.py(), self.config.get());
        if self.player == BuiltIn::Random {
            let choose = |&word| i64::from(Random::choose(word, config.action_count()));
            return array_of(py, noise.as_array().iter().map(choose));
        }
        let choose = self.player.reader(config.endless("the player")?)?;
        let observations: PyReadonlyArray2<f32> = observations.extract()?;
        let width = observations.as_array().ncols();
        ensure!(width == LEN, "an observation has {LEN} floats, not {width}");
        let observations = observations.as_array();
        let observations = observations.as_standard_layout();
        let rows = observations.as_slice().unwrap_or_default().as_chunks().0;
        array_of(py, rows.iter().map(|row| i64::from(choose(row))))
    }
}

/// Actions from rows of scores: the highest, or with one random word a row, a draw.
#[pyfunction]
pub fn choose<'py>(
    logits: PyReadonlyArray2<'py, f32>,
    noise: Option<PyReadonlyArray1<u64>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, logits) = (logits.py(), logits.as_array());
    let noise = noise.as_ref().map(PyReadonlyArray1::as_slice).transpose()?.unwrap_or_default();
    let ordered = logits.as_standard_layout();
    let rows = ordered.as_slice().unwrap_or_default().chunks(logits.ncols().max(1));
    // Minus infinity masks an action, but one must be left.
    let usable = |row: &[f32]| {
        row.iter().all(|&score| score < f32::INFINITY) && row.iter().any(|score| score.is_finite())
    };
    ensure!(rows.clone().all(usable), "its logits hold NaN or infinity");
    let choices =
        rows.enumerate().map(|(row, scores)| policy::choose(scores, noise.get(row).copied()));
    array_of(py, choices.map(i64::from))
}
