//! From text to a [`Document`]. It never recurses, expands no entity and opens nothing.

use std::io::Read;

use quick_xml::encoding::DecodingReader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::MAX_DEPTH;
use super::document::{Document, Record, Span};
use crate::error::{Error, Result};
use crate::job::Job;

/// What is wrong, before it is known where.
type Fault = Box<dyn std::error::Error>;

#[derive(Default)]
struct Builder {
    document: Document,
    /// The elements that are still open, outermost first.
    open: Vec<usize>,
}

/// The text of a file, in the encoding that it declares.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (mut decoder, mut text) = (DecodingReader::new(bytes), String::with_capacity(bytes.len()));
    if let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes).read_event()
        && let Some(encoding) = declaration.encoder()
    {
        decoder.set_encoding(encoding.output_encoding());
    }
    decoder.read_to_string(&mut text).map(|_| text).map_err(|_| {
        let name = decoder.encoding().name();
        Error::Invalid(format!(
            "not readable as XML: it is not {name} text, and declares no encoding that fits"
        ))
    })
}

impl Document {
    pub fn parse(job: &Job, source: &str) -> Result<Self> {
        let source = source.trim_start_matches('\u{FEFF}');
        let mut reader = Reader::from_str(source);
        let mut builder = Builder::default();
        let (mut line, mut counted) = (1, 0);
        loop {
            job.check()?;
            let at = (reader.buffer_position() as usize).clamp(counted, source.len());
            line += source.as_bytes()[counted..at].iter().filter(|&&byte| byte == b'\n').count();
            counted = at;
            match reader.read_event().map_err(Fault::from).and_then(|event| builder.take(event, line)) {
                Ok(true) => {}
                Ok(false) => return Ok(builder.document),
                Err(fault) => {
                    let causes = std::iter::successors(Some(&*fault), |error| error.source());
                    let cause = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
                    return Err(Error::Invalid(format!("line {line}: not readable as XML: {cause:.300}")));
                }
            }
        }
    }
}

impl Builder {
    /// Takes in one event, and tells whether more follow.
    fn take(&mut self, event: Event, line: usize) -> std::result::Result<bool, Fault> {
        match event {
            Event::Start(tag) => self.start(&tag, line)?,
            Event::Empty(tag) => {
                self.start(&tag, line)?;
                self.end();
            }
            Event::End(_) => self.end(),
            Event::Text(text) if self.open.is_empty() && text.trim_ascii().is_empty() => {}
            Event::Text(_) if !self.keeps_text() && !self.open.is_empty() => {}
            Event::Text(text) => self.text(&text.xml10_content())?,
            Event::CData(text) => self.text(&text.xml10_content())?,
            Event::GeneralRef(reference) => self.reference(&reference)?,
            Event::DocType(text) if text.contains('[') => {
                return Err("the DOCTYPE declares entities or other markup, which is not supported".into());
            }
            Event::DocType(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
            Event::Eof => return self.finish().map(|()| false),
        }
        Ok(true)
    }

    fn store(&mut self, text: &str) -> Span {
        let start = self.document.strings.len();
        self.document.strings.push_str(text);
        start..self.document.strings.len()
    }

    fn start(&mut self, tag: &BytesStart, line: usize) -> std::result::Result<(), Fault> {
        let name = tag.name().into_inner();
        if self.open.is_empty() && !self.document.records.is_empty() {
            return Err(format!("<{name:.60}> follows the root element").into());
        }
        if self.open.len() == MAX_DEPTH {
            return Err(format!("<{name:.60}> nests elements more than {MAX_DEPTH} deep").into());
        }
        if let Some(&parent) = self.open.last().filter(|_| self.keeps_text()) {
            let text = std::mem::take(&mut self.document.records[parent].text);
            self.document.strings.truncate(text.start);
        }
        let local_name = self.store(tag.local_name().into_inner());
        let first = self.document.attributes.len();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| match tag.contains(['“', '”', '‘', '’']) {
                true => format!("<{name:.60}> has curly quotes around a value; use straight quotes (\")"),
                false => format!("in <{name:.60}>, {error}"),
            })?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            let pair = (self.store(attribute.key.into_inner()), self.store(&value));
            self.document.attributes.push(pair);
        }
        let record = Record {
            tag: local_name,
            attributes: first..self.document.attributes.len(),
            text: self.store(""),
            end: 0,
            line,
        };
        self.open.push(self.document.records.len());
        self.document.records.push(record);
        Ok(())
    }

    fn end(&mut self) {
        if let Some(index) = self.open.pop() {
            self.document.records[index].end = self.document.records.len();
        }
    }

    /// Only an element without children has text, which is then the last string stored.
    fn keeps_text(&self) -> bool {
        self.open.last().is_some_and(|index| index + 1 == self.document.records.len())
    }

    fn text(&mut self, text: &str) -> std::result::Result<(), Fault> {
        let Some(&index) = self.open.last() else {
            return Err(format!("{:?} stands outside any element", format!("{:.30}", text.trim())).into());
        };
        if self.keeps_text() {
            self.document.records[index].text.end = self.store(text).end;
        }
        Ok(())
    }

    fn reference(&mut self, reference: &BytesRef) -> std::result::Result<(), Fault> {
        match (reference.resolve_char_ref()?, resolve_xml_entity(reference)) {
            (Some(c), _) => self.text(c.encode_utf8(&mut [0; 4])),
            (_, Some(text)) => self.text(text),
            _ => Err(format!("the entity &{:.60}; is not one of XML's own", &**reference).into()),
        }
    }

    fn finish(&self) -> std::result::Result<(), Fault> {
        match self.open.last().map(|&index| self.document.element(index)) {
            Some(open) => {
                Err(format!("it is cut short inside <{:.60}> of line {}", open.tag(), open.line()).into())
            }
            None if self.document.records.is_empty() => Err("it holds no element".into()),
            None => Ok(()),
        }
    }
}
