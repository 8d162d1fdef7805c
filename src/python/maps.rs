//! Tile maps as Python objects.

use pyo3::prelude::*;

use crate::game::tiles::Map;

/// A parsed map.
#[pyclass(name = "Map", module = "cloudhop._core", frozen)]
pub struct PyMap(pub(super) Map);

#[pymethods]
impl PyMap {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Map::parse(text)?))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyMap>()
}
