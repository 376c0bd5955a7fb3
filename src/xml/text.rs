//! Spells text and numbers.
//!
//! XML 1.0 cannot hold most control characters, not even as references. They are spelled `_x001B_`,
//! as in Office Open XML, and text that already reads so has its underscore spelled `_x005F_`.

use std::borrow::Cow;
use std::fmt::Write;

fn is_forbidden(c: char) -> bool {
    matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}')
}

/// The character of the `_xHHHH` that the text starts with, if it is one that gets spelled so.
fn spelled(text: &str) -> Option<char> {
    let digits = text.strip_prefix("_x")?.get(..4)?;
    let code = digits.chars().try_fold(0, |code, digit| Some(code * 16 + digit.to_digit(16)?))?;
    char::from_u32(code).filter(|&c| is_forbidden(c) || c == '_')
}

/// Appends text so that it survives parsing. Only an attribute needs its quotes and blanks escaped.
pub fn push_escaped(out: &mut String, text: &str, in_attribute: bool) {
    for (at, c) in text.char_indices() {
        let closes = |next: char| next == '_' || is_forbidden(next);
        let lookalike = || spelled(&text[at..]).is_some() && text[at + 6..].starts_with(closes);
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '\r' => out.push_str("&#13;"),
            '"' if in_attribute => out.push_str("&quot;"),
            '\n' if in_attribute => out.push_str("&#10;"),
            '\t' if in_attribute => out.push_str("&#9;"),
            _ if is_forbidden(c) || (c == '_' && lookalike()) => {
                let _ = write!(out, "_x{:04X}_", u32::from(c));
            }
            _ => out.push(c),
        }
    }
}

/// Undoes the `_xHHHH_` spelling in parsed text.
pub fn restore(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let (mut out, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let special = spelled(rest).filter(|_| rest[6..].starts_with('_'));
        out.push(special.unwrap_or(first));
        rest = &rest[special.map_or(first.len_utf8(), |_| 7)..];
    }
    out.into()
}

/// Appends the shortest `xs:double` that reads back to the same bits.
pub fn push_number(out: &mut String, number: f64) {
    if number.to_bits() == 0 {
        out.push('0');
    } else if number.is_infinite() {
        out.push_str(if number > 0.0 { "INF" } else { "-INF" });
    } else {
        let _ = write!(out, "{number:?}");
        if out.ends_with(".0") {
            out.truncate(out.len() - 2);
        }
    }
}
