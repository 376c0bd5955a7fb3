//! A tree to be written.

use std::sync::Arc;

use super::MAX_DEPTH;
use super::text::{push_escaped, push_number};
use crate::ensure;
use crate::error::Result;

/// An attribute's value, or an element's text.
pub enum Value {
    Text(String),
    Number(f64),
    /// Lists of `width` numbers. The element is written once for each, as are its parents up to the
    /// one that is marked as repeated.
    Rows {
        width: usize,
        numbers: Vec<f64>,
    },
}

impl Value {
    fn write(&self, out: &mut String, row: usize, in_attribute: bool) {
        match self {
            Self::Text(text) => push_escaped(out, text, in_attribute),
            Self::Number(number) => push_number(out, *number),
            Self::Rows { width, numbers } => {
                for (index, &number) in numbers.iter().skip(row * width).take(*width).enumerate() {
                    if index > 0 {
                        out.push(' ');
                    }
                    push_number(out, number);
                }
            }
        }
    }
}

pub struct Node {
    tag: String,
    attributes: Vec<(String, Value)>,
    text: Option<Value>,
    children: Vec<Arc<Node>>,
    /// How often the element is written, each time with the next row of all `Rows` within it.
    repeat: Option<usize>,
    depth: usize,
}

impl Node {
    pub fn new(
        tag: String,
        attributes: Vec<(String, Value)>,
        text: Option<Value>,
        children: Vec<Arc<Node>>,
        repeat: Option<usize>,
    ) -> Result<Self> {
        let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
        ensure!(depth <= MAX_DEPTH, "<{tag}> would nest elements more than {MAX_DEPTH} deep");
        Ok(Self { tag, attributes, text, children, repeat, depth })
    }

    /// The whole document, with this node as its root.
    pub fn render(&self) -> String {
        let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        self.write(&mut out, 0, 0);
        out
    }

    fn write(&self, out: &mut String, level: usize, row: usize) {
        /// Deep trees stop moving right, so that they do not consist of blanks.
        const BLANKS: &str = "                        ";
        let indent = &BLANKS[..BLANKS.len().min(2 * level)];
        for row in self.repeat.map_or(row..row + 1, |count| 0..count) {
            out.extend([indent, "<", &self.tag]);
            for (name, value) in &self.attributes {
                out.extend([" ", name, "=\""]);
                value.write(out, row, true);
                out.push('"');
            }
            if let Some(text) = &self.text {
                out.push('>');
                text.write(out, row, false);
                out.extend(["</", &self.tag, ">\n"]);
            } else if self.children.is_empty() {
                out.push_str("/>\n");
            } else {
                out.push_str(">\n");
                self.children.iter().for_each(|child| child.write(out, level + 1, row));
                out.extend([indent, "</", &self.tag, ">\n"]);
            }
        }
    }
}
