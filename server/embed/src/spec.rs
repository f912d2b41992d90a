//! Which model to use, and the id under which its vectors may be kept.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use ring::digest;

use crate::archive::FORMAT;
use crate::catalog::{self, Published};
use crate::model::{REQUIRED_FILES, SETTINGS_FILES};
use crate::remote::Api;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    English,
    Multilingual,
    Fast,
}

impl Preset {
    pub const ALL: [Preset; 3] = [Preset::English, Preset::Multilingual, Preset::Fast];

    pub fn from_name(name: &str) -> Option<Preset> {
        Preset::ALL.into_iter().find(|preset| preset.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Preset::English => "default",
            Preset::Multilingual => "multilingual",
            Preset::Fast => "fast",
        }
    }

    /// Its name on huggingface.co.
    pub fn repository(self) -> &'static str {
        self.published().repository
    }

    pub(crate) fn published(self) -> &'static Published {
        match self {
            Preset::English => &catalog::ENGLISH,
            Preset::Multilingual => &catalog::MULTILINGUAL,
            Preset::Fast => &catalog::FAST,
        }
    }
}

#[derive(Clone, PartialEq)]
pub enum Spec {
    Preset(Preset),
    /// A BERT or ModernBERT sentence-transformers folder.
    Folder(PathBuf),
    /// `url` is the API's base, such as `https://api.openai.com/v1`, or the route itself.
    OpenAi {
        url: String,
        model: String,
        api_key: Option<String>,
        dimensions: Option<usize>,
    },
    /// `url` is the server, such as `http://localhost:11434`, or the route itself.
    Ollama {
        url: String,
        model: String,
    },
}

impl Spec {
    /// Safe as a file name, and different whenever the vectors would be. Loads nothing: a folder is
    /// known by its place and by the sizes and times of its files.
    pub fn id(&self) -> String {
        let endpoint = |api: Api, url: &str, model: &str, dimensions: Option<usize>| {
            let route = api.route(url).map_or_else(|_| url.to_owned(), String::from);
            let readable: String = model
                .chars()
                .take(40)
                .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' })
                .collect();
            format!("{readable}-{}", short_hash(format!("{route}\n{model}\n{}", dimensions.unwrap_or(0)).as_bytes()))
        };
        match self {
            Spec::Preset(preset) => preset.published().id(),
            Spec::Folder(folder) => format!("{}{}-v{FORMAT}", folder_prefix(folder), folder_state(folder)),
            Spec::OpenAi { url, model, dimensions, .. } => {
                format!("openai-{}", endpoint(Api::OpenAi, url, model, *dimensions))
            }
            Spec::Ollama { url, model } => format!("ollama-{}", endpoint(Api::Ollama, url, model, None)),
        }
    }
}

/// By hand, to keep the API key out of logs.
impl fmt::Debug for Spec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Spec::Preset(preset) => write!(formatter, "Preset({preset:?})"),
            Spec::Folder(folder) => write!(formatter, "Folder({folder:?})"),
            Spec::OpenAi { url, model, dimensions, .. } => {
                write!(formatter, "OpenAi({url:?}, {model:?}, {dimensions:?})")
            }
            Spec::Ollama { url, model } => write!(formatter, "Ollama({url:?}, {model:?})"),
        }
    }
}

/// What the ids of all versions of one folder start with.
pub(crate) fn folder_prefix(folder: &Path) -> String {
    let place = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    format!("folder-{}-", short_hash(place.as_os_str().as_encoded_bytes()))
}

fn folder_state(folder: &Path) -> String {
    let state = |name: &&str| {
        let metadata = folder.join(name).metadata().ok();
        let modified = metadata.as_ref().and_then(|metadata| metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        format!("{} {}\n", metadata.map_or(0, |metadata| metadata.len()), modified.unwrap_or_default().as_nanos())
    };
    short_hash(REQUIRED_FILES.iter().chain(&SETTINGS_FILES).map(state).collect::<String>().as_bytes())
}

fn short_hash(bytes: &[u8]) -> String {
    hex(&digest::digest(&digest::SHA256, bytes).as_ref()[..8])
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
