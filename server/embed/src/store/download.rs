//! Downloads a model's pinned files, resuming where an earlier try stopped.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use reqwest::header::RANGE;
use reqwest::{StatusCode, Url};
use ring::digest;

use crate::catalog::{PinnedFile, Published};
use crate::http::{self, Client};
use crate::spec::hex;
use crate::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 256 << 10;
/// A connection that breaks after bringing something is taken up again, this often.
const RESUMES: usize = 4;

/// On success every file in `folder` has been checked against its SHA-256.
pub fn download(hub: &str, model: &Published, folder: &Path, progress: &dyn Fn(u64, u64) -> bool) -> Result<()> {
    let mut client = None;
    let mut earlier_files = 0;
    for pinned in model.files {
        let address =
            format!("{}/{}/resolve/{}/{}", hub.trim_end_matches('/'), model.repository, model.commit, pinned.name);
        let url = http::parse_url(&address)
            .ok_or_else(|| Error::new(ErrorKind::Download, "HF_ENDPOINT is not a valid http:// or https:// address"))?;
        let transfer = Transfer {
            pinned,
            url,
            path: &folder.join(pinned.name),
            progress: &|done| progress(earlier_files + done, model.size()),
        };
        let client = match &mut client {
            Some(client) => client,
            none => none.insert(Client::new(&transfer.url).map_err(|cause| transfer.failed(&cause))?),
        };
        transfer.complete(client)?;
        earlier_files += pinned.size;
    }
    Ok(())
}

pub fn bytes_present(model: &Published, folder: &Path) -> u64 {
    let present =
        |pinned: &PinnedFile| folder.join(pinned.name).metadata().map_or(0, |file| file.len().min(pinned.size));
    model.files.iter().map(present).sum()
}

pub fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "fetching the model was cancelled")
}

struct Transfer<'a> {
    pinned: &'a PinnedFile,
    url: Url,
    path: &'a Path,
    progress: &'a dyn Fn(u64) -> bool,
}

impl Transfer<'_> {
    fn complete(&self, client: &Client) -> Result<()> {
        let unwritable = Error::io("write", self.path);
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(self.path).map_err(&unwritable)?;
        let mut has_old_bytes = self.length(&mut file)? > 0;
        loop {
            self.fill(client, &mut file)?;
            if sha256(&mut file).map_err(Error::io("read", self.path))? == self.pinned.sha256 {
                return Ok(());
            }
            file.set_len(0).map_err(&unwritable)?;
            // What an earlier try left may have been the bad part, so start over once.
            if !std::mem::take(&mut has_old_bytes) {
                return Err(self.failed("its SHA-256 is not the pinned one"));
            }
        }
    }

    fn fill(&self, client: &Client, file: &mut File) -> Result<()> {
        for _ in 0..RESUMES {
            let before = self.length(file)?;
            match self.append(client, file) {
                Err(error) if error.kind() == ErrorKind::Download && self.length(file)? > before => {}
                outcome => return outcome,
            }
        }
        self.append(client, file)
    }

    fn append(&self, client: &Client, file: &mut File) -> Result<()> {
        let size = self.pinned.size;
        let mut done = self.length(file)?;
        self.report(done)?;
        if done >= size {
            return Ok(());
        }
        let mut request = client.get(self.url.clone());
        if done > 0 {
            request = request.header(RANGE, format!("bytes={done}-"));
        }
        let response = request.send().map_err(|cause| self.failed(&http::root_cause(&cause.without_url())))?;
        match response.status() {
            StatusCode::PARTIAL_CONTENT => {}
            // A mirror that ignores the range sends the whole file.
            StatusCode::OK => {
                file.set_len(0).and_then(|()| file.rewind()).map_err(Error::io("write", self.path))?;
                done = 0;
            }
            status => return Err(self.failed(&format!("the server answered {status}"))),
        }
        let mut body = response.take(size - done);
        let mut buffer = vec![0; BUFFER_BYTES];
        while done < size {
            let count = body.read(&mut buffer).map_err(|cause| self.failed(&http::root_cause(&cause)))?;
            if count == 0 {
                return Err(self.failed(&format!("it ended after {done} of {size} bytes")));
            }
            file.write_all(&buffer[..count]).map_err(Error::io("write", self.path))?;
            done += count as u64;
            self.report(done)?;
        }
        Ok(())
    }

    /// Also moves to the end of the file.
    fn length(&self, file: &mut File) -> Result<u64> {
        file.seek(io::SeekFrom::End(0)).map_err(Error::io("read", self.path))
    }

    fn report(&self, done: u64) -> Result<()> {
        if (self.progress)(done.min(self.pinned.size)) { Ok(()) } else { Err(cancelled()) }
    }

    fn failed(&self, cause: &str) -> Error {
        Error::new(
            ErrorKind::Download,
            format!("cannot download the model's {} from {}: {cause}", self.pinned.name, http::origin(&self.url)),
        )
    }
}

fn sha256(file: &mut File) -> io::Result<String> {
    file.rewind()?;
    let mut context = digest::Context::new(&digest::SHA256);
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(context.finish().as_ref())),
            count => context.update(&buffer[..count]),
        }
    }
}
