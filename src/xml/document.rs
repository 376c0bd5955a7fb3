//! A parsed document, and the ways to read it.

use std::ops::Range;

use crate::error::{Error, Result};

/// A piece of `Document::strings`.
pub(super) type Span = Range<usize>;

pub(super) struct Record {
    pub tag: Span,
    pub attributes: Range<usize>,
    pub text: Span,
    /// The first element that is not inside this one.
    pub end: usize,
    pub line: usize,
}

/// Elements in document order; the first is the root. Namespace prefixes are dropped from tags.
#[derive(Default)]
pub struct Document {
    pub(super) records: Vec<Record>,
    pub(super) attributes: Vec<(Span, Span)>,
    pub(super) strings: String,
}

impl Document {
    pub fn element(&self, index: usize) -> Element<'_> {
        Element { document: self, index }
    }

    fn string(&self, span: &Span) -> &str {
        &self.strings[span.clone()]
    }
}

/// The lists of numbers in a run of like elements.
#[derive(Default)]
pub struct Lists {
    /// How many lists each element holds.
    pub counts: Vec<i64>,
    /// All lists, one after another.
    pub numbers: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    document: &'a Document,
    pub index: usize,
}

impl<'a> Element<'a> {
    fn record(self) -> &'a Record {
        &self.document.records[self.index]
    }

    pub fn tag(self) -> &'a str {
        self.document.string(&self.record().tag)
    }

    pub fn line(self) -> usize {
        self.record().line
    }

    /// Empty if the element has children.
    pub fn text(self) -> &'a str {
        self.document.string(&self.record().text)
    }

    /// The bytes in all names, values and text of this element and those inside it.
    pub fn size(self) -> usize {
        let next = self.document.records.get(self.record().end);
        next.map_or(self.document.strings.len(), |next| next.tag.start) - self.record().tag.start
    }

    pub fn get(self, name: &str) -> Option<&'a str> {
        let pairs = &self.document.attributes[self.record().attributes.clone()];
        let (_, value) = pairs.iter().find(|(key, _)| self.document.string(key) == name)?;
        Some(self.document.string(value))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let inside = move |index| (index < self.record().end).then(|| self.document.element(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.record().end))
    }

    pub fn named(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// An error that says where.
    pub fn error(self, message: &str) -> Error {
        Error::Invalid(format!("line {}: <{:.60}> {message}", self.line(), self.tag()))
    }

    /// Refuses a child that is none of these.
    pub fn expect(self, tags: &[impl AsRef<str>]) -> Result<()> {
        match self.children().find(|child| tags.iter().all(|tag| tag.as_ref() != child.tag())) {
            Some(child) => Err(child.error(&format!("is not supported inside <{:.60}>", self.tag()))),
            None => Ok(()),
        }
    }

    fn number(self, word: &str) -> Result<f64> {
        word.parse()
            .map_err(|_| self.error(&format!("holds {:?} in place of a number", format!("{word:.30}"))))
    }

    /// Appends the numbers in the text, of which there are as many as the attribute `count` says, if given.
    pub fn push_numbers(self, count: &str, out: &mut Vec<f64>) -> Result<usize> {
        let before = out.len();
        for word in self.text().split_ascii_whitespace() {
            out.push(self.number(word)?);
        }
        let found = out.len() - before;
        match self.get(count) {
            Some(said) if said.trim().parse() != Ok(found) => {
                Err(self.error(&format!("says {count}=\"{said:.30}\", but holds {found} numbers")))
            }
            _ => Ok(found),
        }
    }

    /// One numeric attribute of every child `tag`.
    pub fn column(self, tag: &str, attribute: &str, absent: f64) -> Result<Vec<f64>> {
        let value = |child: Self| child.get(attribute).map_or(Ok(absent), |text| child.number(text.trim()));
        self.named(tag).map(value).collect()
    }

    /// The `list` elements, each of `width` numbers, of every child `tag`. These may also hold `others`.
    pub fn lists(self, tag: &str, list: &str, count: &str, width: usize, others: &[String]) -> Result<Lists> {
        let allowed: Vec<&str> = others.iter().map(String::as_str).chain([list]).collect();
        let mut lists = Lists::default();
        for child in self.named(tag) {
            child.expect(&allowed)?;
            let mut held = 0;
            for item in child.named(list) {
                let found = item.push_numbers(count, &mut lists.numbers)?;
                if found != width {
                    return Err(item.error(&format!("holds {found} numbers, where {width} are needed")));
                }
                held += 1;
            }
            lists.counts.push(held);
        }
        Ok(lists)
    }
}
