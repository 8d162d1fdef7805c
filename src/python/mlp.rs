//! A network as a Python object.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::arrays::Blank;
use crate::error::ensure;
use crate::policy::{Layer, Mlp};

#[pyclass(name = "Mlp", module = "cloudhop._core", frozen)]
pub struct PyMlp(pub(super) Mlp);

#[pymethods]
impl PyMlp {
    /// `flat` holds each layer's weights and then its biases.
    #[new]
    fn new(flat: PyReadonlyArray1<f32>, sizes: Vec<usize>, activation: &str) -> PyResult<Self> {
        let mut rest = flat.as_slice()?;
        let needed = sizes
            .windows(2)
            .map(|pair| (pair[0] as u128 + 1) * pair[1] as u128)
            .fold(0, u128::saturating_add);
        ensure!(
            needed == rest.len() as u128,
            "sizes {sizes:?} need {needed} parameters, not {}",
            rest.len()
        );
        let mut take = |count| rest.split_off(..count).unwrap_or_default().to_vec();
        let layers = sizes
            .windows(2)
            .map(|pair| Layer { weights: take(pair[0] * pair[1]), biases: take(pair[1]) });
        Ok(Self(Mlp::new(&layers.collect::<Vec<_>>(), activation.parse()?)?))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(Mlp::from_safetensors(bytes)?))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_safetensors()
    }

    fn flat<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        let parts: Vec<_> =
            self.0.layers().into_iter().flat_map(|layer| [layer.weights, layer.biases]).collect();
        PyArray1::from_vec(py, parts.concat())
    }

    #[getter]
    fn sizes(&self) -> Vec<usize> {
        self.0.sizes().collect()
    }

    #[getter]
    fn activation(&self) -> &'static str {
        self.0.activation().name()
    }

    /// The scores of each row of a C-contiguous array.
    fn logits<'py>(&self, inputs: PyReadonlyArray2<'py, f32>) -> PyResult<Bound<'py, PyAny>> {
        let (py, (count, width), outputs) =
            (inputs.py(), inputs.as_array().dim(), self.0.outputs());
        ensure!(
            width == self.0.inputs(),
            "it takes {} inputs, but an observation has {width}",
            self.0.inputs()
        );
        let inputs = inputs.as_array();
        let inputs = inputs.as_standard_layout();
        let inputs = inputs.as_slice().unwrap_or_default();
        let mut logits = Blank::new(py, &[count, outputs])?;
        let all = logits.values();
        py.detach(|| {
            ensure!(
                inputs.iter().fold(true, |all, value| all & value.is_finite()),
                "its input holds NaN or infinity"
            );
            self.0.score(inputs, &(0..count).collect::<Vec<_>>(), &mut Vec::new(), |row, scores| {
                all[row * outputs..][..outputs].copy_from_slice(scores);
            })
        })?;
        Ok(logits.finish())
    }
}
