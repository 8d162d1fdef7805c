//! A network as safetensors: `layers.N.weight` and `layers.N.bias`, in 32-bit floats.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use std::collections::HashMap;

use super::{Layer, Mlp};
use crate::error::{Error, Result, ensure, try_collect};

/// The one metadata entry, "version activation". With two, their order and the file's hash would vary.
const KEY: &str = "cloudhop.Mlp";
const VERSION: &str = "1";

impl Mlp {
    /// The network as a file's contents.
    #[allow(clippy::missing_panics_doc, reason = "the shapes are the data's own")]
    pub fn to_safetensors(&self) -> Vec<u8> {
        let bytes = |values: &[f32]| {
            values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>()
        };
        let mut tensors = Vec::new();
        for (number, Layer { weights, biases }) in self.layers().iter().enumerate() {
            let shape = vec![biases.len(), weights.len() / biases.len()];
            tensors.push((format!("layers.{number}.weight"), shape, bytes(weights)));
            tensors.push((format!("layers.{number}.bias"), vec![biases.len()], bytes(biases)));
        }
        let views = tensors.iter().map(|(name, shape, data)| {
            (name, TensorView::new(Dtype::F32, shape.clone(), data).expect("the shape fits"))
        });
        let metadata =
            HashMap::from([(KEY.into(), format!("{VERSION} {}", self.activation.name()))]);
        safetensors::serialize(views, Some(metadata)).expect("the tensors are valid")
    }

    /// Reads what [`Mlp::to_safetensors`] wrote.
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self> {
        let damaged = |error| Error::Invalid(format!("not a whole safetensors file: {error}"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let entry =
            header.metadata().as_ref().and_then(|entries| entries.get(KEY)?.split_once(' '));
        let Some((version, activation)) = entry else {
            return Err(Error::Invalid(
                "the file was not written by Mlp.save: its activation is unknown".into(),
            ));
        };
        ensure!(
            version == VERSION,
            "the file has format version {version}, and this release reads {VERSION}: upgrade"
        );
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let read = |name: String| -> Result<(Vec<usize>, Vec<f32>)> {
            let tensor =
                tensors.tensor(&name).map_err(|_| Error::Invalid(format!("{name} is missing")))?;
            ensure!(tensor.dtype() == Dtype::F32, "{name} is {}, not F32", tensor.dtype());
            let values = tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes);
            Ok((tensor.shape().to_vec(), try_collect(values, "the network")?))
        };
        let mut layers = Vec::new();
        for number in 0..tensors.len().div_ceil(2) {
            let (shape, weights) = read(format!("layers.{number}.weight"))?;
            let (bias_shape, biases) = read(format!("layers.{number}.bias"))?;
            ensure!(
                shape.len() == 2 && bias_shape == shape[..1],
                "layer {number} has weights of shape {shape:?} and biases of shape {bias_shape:?}"
            );
            layers.push(Layer { weights, biases });
        }
        Self::new(&layers, activation.parse()?)
    }
}
