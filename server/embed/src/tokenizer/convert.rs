//! Reads `tokenizer.json`, and refuses any step that this tokenizer would not reproduce.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::added::{AddedToken, AddedTokens};
use super::bpe::{Bpe, Merge};
use super::split::{O200K, Pattern};
use super::vocabulary::Vocabulary;
use super::wordpiece::{Cleaning, WordPiece};
use super::{Algorithm, Normalizer, Rules};
use crate::archive::Writer;
use crate::{Error, Result};

/// Its padding and truncation are left out: the caller sets the length.
#[derive(Deserialize)]
struct File<Model> {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
    model: Model,
}

#[derive(Deserialize)]
struct Kind {
    r#type: Option<String>,
}

#[derive(Deserialize)]
struct Model {
    vocab: HashMap<String, u32>,
    merges: Option<Vec<WrittenMerge>>,
    unk_token: Option<String>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    max_input_chars_per_word: Option<usize>,
    #[serde(default)]
    ignore_merges: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WrittenMerge {
    Pair(Box<str>, Box<str>),
    Spaced(Box<str>),
}

/// `known_ids` is the number of tokens that the model has embeddings for.
pub fn convert(path: &Path, known_ids: usize, lower_case_first: bool, writer: &mut Writer) -> Result<()> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let file: File<Model> = serde_json::from_slice(&bytes).map_err(|cause| match serde_json::from_slice(&bytes) {
        Ok(File { model: Kind { r#type: Some(kind) }, .. }) if kind != "BPE" && kind != "WordPiece" => {
            not_supported(&format!("{kind} model"))
        }
        _ => Error::unsupported(format!("{} is not valid: {cause}", path.display())),
    })?;
    let File { mut added_tokens, normalizer, pre_tokenizer, post_processor, model } = file;

    let [start, end] = markers(&post_processor).ok_or_else(|| not_supported("post-processor"))?;
    let mut ids = model.vocab.values().copied().chain(added_tokens.iter().map(|token| token.id)).chain([start, end]);
    if ids.any(|id| id as usize >= known_ids) {
        return Err(Error::unsupported("tokenizer.json has more tokens than the model"));
    }
    let normalizer = match normalizer["type"].as_str() {
        None => Normalizer::None,
        Some("NFC") => Normalizer::Nfc,
        Some("BertNormalizer") => {
            Normalizer::Bert(Cleaning::deserialize(&normalizer).map_err(|_| not_supported("normalizer"))?)
        }
        Some(_) => return Err(not_supported("normalizer")),
    };
    if let Normalizer::Bert(cleaning) = &normalizer {
        for token in added_tokens.iter_mut().filter(|token| token.normalized) {
            token.content = cleaning.apply(&token.content);
        }
    }
    let algorithm = match &model.merges {
        Some(merges) => write_bpe(&model, merges, &pre_tokenizer, writer)?,
        None => write_wordpiece(model, &pre_tokenizer, writer)?,
    };
    let (normalized, raw) = added_tokens.into_iter().partition(|token| token.normalized);
    let raw_tokens = AddedTokens::new(raw);
    let normalized_tokens = AddedTokens::new(normalized);
    writer.json(
        "tokenizer",
        &Rules { start, end, lower_case_first, raw_tokens, normalizer, normalized_tokens, algorithm },
    )
}

fn write_wordpiece(model: Model, pre_tokenizer: &Value, writer: &mut Writer) -> Result<Algorithm> {
    if pre_tokenizer["type"] != "BertPreTokenizer" {
        return Err(not_supported("pre-tokenizer"));
    }
    let unknown = model.unk_token.and_then(|token| model.vocab.get(&token).copied());
    let (Some(unknown), Some(prefix)) = (unknown, model.continuing_subword_prefix) else {
        return Err(not_supported("model"));
    };
    Vocabulary::write(model.vocab.into_iter().map(|(token, id)| (token.into_bytes(), id)).collect(), writer)?;
    writer.array::<Merge>("merges", &[])?;
    Ok(Algorithm::WordPiece(WordPiece { unknown, prefix, longest_word: model.max_input_chars_per_word.unwrap_or(100) }))
}

fn write_bpe(model: &Model, written: &[WrittenMerge], pre_tokenizer: &Value, writer: &mut Writer) -> Result<Algorithm> {
    let pattern = pattern(pre_tokenizer).ok_or_else(|| not_supported("pre-tokenizer"))?;
    if [&model.continuing_subword_prefix, &model.end_of_word_suffix]
        .into_iter()
        .flatten()
        .any(|affix| !affix.is_empty())
    {
        return Err(not_supported("word affix"));
    }
    let ranked = |(written, rank): (&WrittenMerge, u32)| -> Option<Merge> {
        let (left, right) = match written {
            WrittenMerge::Pair(left, right) => (&**left, &**right),
            WrittenMerge::Spaced(both) => both.split_once(' ')?,
        };
        let id = |token: &str| model.vocab.get(token).copied();
        Some([id(left)?, id(right)?, rank, id(&[left, right].concat())?])
    };
    let merges: Option<Vec<Merge>> = written.iter().zip(0..).map(ranked).collect();
    let mut merges = merges.ok_or_else(|| Error::unsupported("tokenizer.json merges tokens that it does not have"))?;
    merges.sort_unstable();
    writer.array("merges", &merges)?;

    let bytes = bytes_by_letter();
    let spelled = |(token, &id): (&String, &u32)| {
        Some((token.chars().map(|letter| bytes.get(&letter).copied()).collect::<Option<_>>()?, id))
    };
    Vocabulary::write(model.vocab.iter().filter_map(spelled).collect(), writer)?;
    Ok(Algorithm::Bpe(Bpe { pattern, whole_words_first: model.ignore_merges }))
}

/// Byte-level vocabularies spell printable bytes as themselves, and the rest from U+0100 up.
fn bytes_by_letter() -> HashMap<char, u8> {
    let (printable, rest): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..));
    printable.into_iter().map(|byte| (char::from(byte), byte)).chain(('\u{100}'..).zip(rest)).collect()
}

fn pattern(pre_tokenizer: &Value) -> Option<Pattern> {
    let is_bytes = |step: &Value| step["type"] == "ByteLevel" && step["add_prefix_space"] == false;
    let is_o200k =
        |step: &Value| step["pattern"]["Regex"] == O200K && step["behavior"] == "Isolated" && step["invert"] == false;
    match steps(pre_tokenizer, "pretokenizers") {
        [bytes] if is_bytes(bytes) && bytes["use_regex"] != false => Some(Pattern::Gpt2),
        [split, bytes] if is_o200k(split) && is_bytes(bytes) && bytes["use_regex"] == false => Some(Pattern::O200k),
        _ => None,
    }
}

/// The ids that go before and after a text.
fn markers(post_processor: &Value) -> Option<[u32; 2]> {
    let step = steps(post_processor, "processors").iter().find(|step| step["type"] != "ByteLevel")?;
    let id = |value: &Value| u32::try_from(value.as_u64()?).ok();
    let Some(template) = step["single"].as_array() else {
        return Some([id(&step["cls"][1])?, id(&step["sep"][1])?]);
    };
    let special = |part: &Value| id(&step["special_tokens"][part["SpecialToken"]["id"].as_str()?]["ids"][0]);
    let [start, _text, end] = &template[..] else { return None };
    Some([special(start)?, special(end)?])
}

/// A stage is one step, or a sequence of them under `key`.
fn steps<'a>(stage: &'a Value, key: &str) -> &'a [Value] {
    stage[key].as_array().map_or(std::slice::from_ref(stage), Vec::as_slice)
}

fn not_supported(part: &str) -> Error {
    Error::unsupported(format!("the {part} in tokenizer.json is not supported; WordPiece and byte-level BPE are"))
}
