//! `multiclust._core.xml`

use std::borrow::Cow;
use std::sync::Arc;

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString, PyTuple};

use super::run::run_sized;
use crate::xml::{self, Document, Value, decode, restore};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, module = "multiclust._core.xml")]
pub struct Element {
    document: Arc<Document>,
    index: usize,
    restores: bool,
}

impl Element {
    fn inner(&self) -> xml::Element<'_> {
        self.document.element(self.index)
    }

    fn wrap(&self, element: xml::Element) -> Self {
        Self { document: self.document.clone(), index: element.index, restores: self.restores }
    }

    fn spelled<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.restores { restore(text) } else { text.into() }
    }
}

#[pymethods]
impl Element {
    #[getter]
    fn tag(&self) -> &str {
        self.inner().tag()
    }

    #[getter]
    fn text(&self) -> Cow<'_, str> {
        self.spelled(self.inner().text())
    }

    #[getter]
    fn size(&self) -> usize {
        self.inner().size()
    }

    fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        self.inner().get(name).map(|text| self.spelled(text))
    }

    #[pyo3(signature = (tag = None))]
    fn children(&self, tag: Option<&str>) -> Vec<Self> {
        let wanted = |child: &xml::Element| tag.is_none_or(|tag| child.tag() == tag);
        self.inner().children().filter(wanted).map(|child| self.wrap(child)).collect()
    }

    fn restoring(&self) -> Self {
        Self { restores: true, ..self.wrap(self.inner()) }
    }

    fn error(&self, message: &Bound<PyString>) -> Py<PyBaseException> {
        PyErr::from(self.inner().error(&message.to_string_lossy())).into_value(message.py())
    }

    #[pyo3(signature = (*tags))]
    fn expect(&self, tags: Vec<String>) -> PyResult<()> {
        Ok(self.inner().expect(&tags)?)
    }

    fn numbers<'py>(&self, py: Python<'py>, count: &str) -> PyResult<Vector<'py, f64>> {
        let mut numbers = Vec::new();
        self.inner().push_numbers(count, &mut numbers)?;
        Ok(numbers.into_pyarray(py))
    }

    fn column<'py>(&self, py: Python<'py>, tag: &str, name: &str, absent: f64) -> PyResult<Vector<'py, f64>> {
        Ok(self.inner().column(tag, name, absent)?.into_pyarray(py))
    }

    fn lists<'py>(
        &self,
        py: Python<'py>,
        tag: &str,
        item: &str,
        count: &str,
        width: usize,
        others: Vec<String>,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, f64>)> {
        let lists = self.inner().lists(tag, item, count, width, &others)?;
        Ok((lists.counts.into_pyarray(py), lists.numbers.into_pyarray(py)))
    }
}

#[pyfunction]
pub fn parse(py: Python<'_>, source: &Bound<PyAny>) -> PyResult<Element> {
    let document = if let Ok(bytes) = source.extract::<&[u8]>() {
        run_sized(py, bytes.len(), |job| Document::parse(job, &decode(bytes)?))?
    } else {
        let text: &str = source.extract()?;
        run_sized(py, text.len(), |job| Document::parse(job, text))?
    };
    Ok(Element { document: Arc::new(document), index: 0, restores: false })
}

fn value(object: &Bound<PyAny>) -> PyResult<Value> {
    Ok(if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Number(object.extract()?)
    } else if object.is_instance_of::<PyBool>() {
        Value::Text(object.is_truthy()?.to_string())
    } else if object.is_instance_of::<PyInt>() {
        Value::Text(object.str()?.to_string())
    } else if let Ok(array) = object.extract::<PyReadonlyArrayDyn<f64>>() {
        let width = array.shape().iter().skip(1).product();
        Value::Rows { width, numbers: array.as_array().iter().copied().collect() }
    } else {
        Value::Number(object.extract()?)
    })
}

#[pyclass(frozen, module = "multiclust._core.xml")]
pub struct Node(Arc<xml::Node>);

#[pymethods]
impl Node {
    #[new]
    #[pyo3(signature = (tag, /, *children, text = None, repeat = None, **attributes))]
    fn new(
        tag: String,
        children: &Bound<PyTuple>,
        text: Option<&Bound<PyAny>>,
        repeat: Option<usize>,
        attributes: Option<&Bound<PyDict>>,
    ) -> PyResult<Self> {
        let children = children.iter().filter(|child| !child.is_none());
        let children = children.map(|child| Ok(child.cast::<Self>()?.get().0.clone()));
        let pairs = attributes.into_iter().flatten().filter(|(_, given)| !given.is_none());
        let pairs = pairs.map(|(name, given)| Ok((name.extract()?, value(&given)?)));
        let (pairs, children) = (pairs.collect::<PyResult<_>>()?, children.collect::<PyResult<_>>()?);
        Ok(Self(Arc::new(xml::Node::new(tag, pairs, text.map(value).transpose()?, children, repeat)?)))
    }

    fn render(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.render())
    }
}

#[pymodule(submodule, name = "xml")]
pub mod module {
    #[pymodule_export]
    use super::{Element, Node, parse};
}
