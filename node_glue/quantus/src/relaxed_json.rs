//! Reads JSON as people save it, by rewriting it line for line into the strict kind.

use serde_json::{Number, Value};

const BOM: char = '\u{feff}';
const NO_BREAK_SPACE: char = '\u{a0}';

/// Why a file cannot be read.
pub struct Fault {
    pub line: usize,
    pub problem: String,
}

pub fn parse(bytes: &[u8]) -> Result<Value, Fault> {
    let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    serde_json::from_str(&strict(text.strip_prefix(BOM).unwrap_or(&text))).map_err(|error| {
        // The column counts the rewritten text, so it would mislead.
        let place = format!(" at line {} column {}", error.line(), error.column());
        Fault { line: error.line(), problem: format!("not valid JSON: {}", error.to_string().replace(&place, "")) }
    })
}

/// Reads UTF-8, or UTF-16 in either byte order. JSON starts with ASCII, so a zero byte gives UTF-16 away.
fn decode(bytes: &[u8]) -> Result<String, Fault> {
    let fault = |line, problem| Fault { line, problem: format!("{problem}; save the file as UTF-8") };
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [_, 0, 0, 0, ..] | [0, 0, _, _, ..] => return Err(fault(1, "UTF-32 is not read")),
        [0xff, 0xfe, ..] | [_, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, _, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes.to_vec()).map_err(|error| {
                let lines = bytes[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
                fault(lines, "not UTF-8 (Windows-1252, perhaps)")
            })
        }
    };
    let units: Option<Vec<u16>> = bytes.chunks(2).map(|pair| pair.try_into().ok().map(unit)).collect();
    units.and_then(|units| String::from_utf16(&units).ok()).ok_or_else(|| fault(1, "damaged UTF-16"))
}

/// Drops comments and trailing commas, and quotes numbers such as `04` and `0x10`. What it cannot make sense of, it
/// leaves for the parser to refuse.
fn strict(mut rest: &str) -> String {
    let mut json = String::with_capacity(rest.len());
    let mut last_comma = None;
    while let Some(first) = rest.chars().next() {
        let token;
        (token, rest) = rest.split_at(token_length(rest, first));
        match first {
            ' ' | '\t' | '\n' => json.push(first),
            NO_BREAK_SPACE => json.push(' '),
            '/' if token.len() > 1 => json.extend(token.matches('\n').chain([" "])),
            ',' => {
                last_comma = Some(json.len());
                json.push(first);
            }
            ']' | '}' => {
                if let Some(comma) = last_comma.take() {
                    json.replace_range(comma..=comma, " ");
                }
                json.push(first);
            }
            _ => {
                last_comma = None;
                if matches!(first, '0'..='9' | '+') && token.parse::<Number>().is_err() {
                    json.extend(["\"", token, "\""]);
                } else {
                    json.push_str(token);
                }
            }
        }
    }
    json
}

/// The length of the string, comment, word or single character that `text` starts with.
fn token_length(text: &str, first: char) -> usize {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.+-".contains(c);
    if first == '"' {
        let mut escaped = true; // So that the opening quote does not close it.
        let closes = |c| {
            let closing = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            closing
        };
        text.find(closes).map_or(text.len(), |quote| quote + 1)
    } else if text.starts_with("//") {
        text.find('\n').unwrap_or(text.len())
    } else if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/").map_or(1, |end| end + "/**/".len())
    } else if in_word(first) {
        text.find(|c| !in_word(c)).unwrap_or(text.len())
    } else {
        first.len_utf8()
    }
}
