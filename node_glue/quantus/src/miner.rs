//! The C ABI, made safe.

use std::ffi::{c_char, c_void, CStr, CString};
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::path::Path;
use std::ptr;
use std::time::Duration;

use serde_json::Value;

use crate::{abi, Error, ErrorKind, Library, Result, LOG_TARGET};

/// A block's hash, or the `pre_hash` of its unsealed header.
pub type Hash = [u8; 32];

/// The bytes that make a header's proof of work.
pub type Seal = [u8; 64];

/// A 512-bit integer, big-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difficulty(pub [u8; 64]);

impl From<u64> for Difficulty {
    fn from(value: u64) -> Self {
        let mut bytes = [0; 64];
        bytes[56..].copy_from_slice(&value.to_be_bytes());
        Self(bytes)
    }
}

/// A block to mine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Template {
    /// Handed back with its seal.
    pub id: u64,
    /// 0 if unknown.
    pub height: u64,
    /// What is hashed with the seal.
    pub pre_hash: Hash,
    /// At least 1.
    pub difficulty: Difficulty,
}

/// A seal that has passed the exact hash.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    /// The id of its template.
    pub template_id: u64,
    /// The `pre_hash` of its template.
    pub pre_hash: Hash,
    /// The seal.
    pub seal: Seal,
    at: Duration,
}

impl Found {
    /// The time since its batch reached the host's memory.
    pub fn age(&self) -> Duration {
        let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `now` is writable, and this clock always exists.
        unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
        Duration::new(now.tv_sec as u64, now.tv_nsec as u32).saturating_sub(self.at)
    }
}

/// Why there is nothing to mine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// The node cannot say more.
    NoTemplate = 1,
    /// It is catching up with the network.
    Syncing = 2,
    /// It has nobody to send a block to.
    NoPeers = 3,
}

/// What became of a seal. It may change until it is final or orphaned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The node did not take it.
    Refused = 1,
    /// In the node's database, but not on its best chain.
    Imported = 2,
    /// On the best chain.
    Best = 3,
    /// On the chain for good.
    Final = 4,
    /// Another block became final in its place.
    Orphaned = 5,
}

/// A seal's fate, and what is known of its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Names the block.
    pub seal: Seal,
    /// What became of it.
    pub fate: Fate,
    /// 0 if unknown.
    pub height: u64,
    /// The hash of the sealed header.
    pub block_hash: Option<Hash>,
}

type OnSeal = Box<dyn Fn(Found) + Send + Sync>;
type OnOutput<'a> = &'a mut dyn FnMut(Value) -> ControlFlow<()>;

/// A running miner. Its log lines go to [`LOG_TARGET`]. Only making and dropping it wait for a device.
pub struct Miner {
    api: &'static abi::Api,
    handle: *mut abi::Miner,
    on_seal: *mut OnSeal,
}

// SAFETY: the ABI lets any thread make any call, and `on_seal` is Send.
unsafe impl Send for Miner {}
// SAFETY: the ABI lets several threads call at once, and `on_seal` is Sync.
unsafe impl Sync for Miner {}

impl Miner {
    /// Starts a miner, idle until it has a template. `on_seal` runs on one of the plugin's threads.
    pub fn create(
        library: &Library,
        config: &Path,
        data_dir: &Path,
        on_seal: impl Fn(Found) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (config, data_dir) = (c_string(config.as_os_str().as_bytes())?, c_string(data_dir.as_os_str().as_bytes())?);
        let on_seal: *mut OnSeal = Box::into_raw(Box::new(Box::new(on_seal)));
        let mut miner = Self { api: library.api(), handle: ptr::null_mut(), on_seal };
        let options = abi::Options {
            data_dir: data_dir.as_ptr(),
            on_seal: Some(forward_seal),
            ..options(&config, on_seal.cast())
        };
        // SAFETY: the strings outlive the call, and `on_seal` is freed only after destroy.
        check(|error| unsafe { (miner.api.create)(&options, &mut miner.handle, error) })?;
        Ok(miner)
    }

    /// Replaces the template, and ends any pause.
    pub fn set_template(&self, template: &Template) -> Result<()> {
        let &Template { id, height, pre_hash, difficulty: Difficulty(difficulty) } = template;
        let raw = abi::Template { size: abi::size::<abi::Template>(), reserved: 0, id, height, pre_hash, difficulty };
        // SAFETY: the handle is live, and `raw` outlives the call.
        check(|error| unsafe { (self.api.set_template)(self.handle, &raw, error) })
    }

    /// Drops the template, and idles until the next.
    pub fn pause(&self, reason: Pause) -> Result<()> {
        // SAFETY: the handle is live.
        check(|error| unsafe { (self.api.pause)(self.handle, reason as u32, error) })
    }

    /// Tells what became of a seal, of this run or an earlier one.
    pub fn report(&self, outcome: &Outcome) -> Result<()> {
        let raw = abi::Outcome {
            size: abi::size::<abi::Outcome>(),
            fate: outcome.fate as u32,
            height: outcome.height,
            seal: outcome.seal,
            block_hash: outcome.block_hash.unwrap_or_default(),
        };
        // SAFETY: the handle is live, and `raw` outlives the call.
        check(|error| unsafe { (self.api.report)(self.handle, &raw, error) })
    }

    /// The status snapshot, as `/status` serves it.
    pub fn status(&self) -> Result<Value> {
        let mut json = vec![0u8; 1024];
        loop {
            let (mut needed, mut code) = (0, abi::OK);
            let written = check(|error| {
                let (buffer, capacity) = (json.as_mut_ptr().cast(), json.len());
                // SAFETY: the handle is live, and `json` has the capacity that is passed.
                code = unsafe { (self.api.status)(self.handle, buffer, capacity, &mut needed, error) };
                code
            });
            if code != abi::ERROR_BUFFER {
                return written.and_then(|()| parse_json(until_zero(&json)));
            }
            json.resize(2 * needed, 0); // It may grow before the next call.
        }
    }
}

impl Drop for Miner {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the handle is live, and is not used again.
            if let Err(error) = check(|error| unsafe { (self.api.destroy)(self.handle, error) }) {
                // It may still call back, so the closure has to stay.
                return log::error!(target: LOG_TARGET, "Quarry: the miner did not stop: {error}");
            }
        }
        // SAFETY: it came from Box::into_raw, and no callback runs after destroy or a failed create.
        drop(unsafe { Box::from_raw(self.on_seal) });
    }
}

impl Library {
    /// Runs a diagnostic, such as `{"tool":"devices"}`, under the given config file. `on_output` gets its progress and
    /// then its result, and may cancel it.
    pub fn run_tool(
        &self,
        config: &Path,
        request: &Value,
        mut on_output: impl FnMut(Value) -> ControlFlow<()>,
    ) -> Result<()> {
        let (config, request) = (c_string(config.as_os_str().as_bytes())?, c_string(request.to_string().as_bytes())?);
        let mut on_output: OnOutput = &mut on_output;
        let options = options(&config, ptr::from_mut(&mut on_output).cast());
        // SAFETY: every pointer outlives the call.
        check(|error| unsafe { (self.api().run_tool)(&options, request.as_ptr(), forward_output, error) })
    }
}

fn options(config: &CStr, user: *mut c_void) -> abi::Options {
    abi::Options {
        size: abi::size::<abi::Options>(),
        abi_version: abi::ABI_VERSION,
        config_path: config.as_ptr(),
        overrides: ptr::null(),
        data_dir: ptr::null(),
        user,
        on_seal: None,
        on_log: Some(forward_log),
    }
}

unsafe extern "C" fn forward_seal(user: *mut c_void, seal: *const abi::Seal) {
    // SAFETY: `user` is the miner's closure, and the seal is lent for the call.
    let (on_seal, raw) = unsafe { (&*user.cast::<OnSeal>(), &*seal) };
    let at = Duration::from_nanos(raw.found_ns);
    contain(|| on_seal(Found { template_id: raw.template_id, pre_hash: raw.pre_hash, seal: raw.seal, at }));
}

unsafe extern "C" fn forward_log(_: *mut c_void, level: u32, line: *const c_char) {
    let level = match level {
        abi::LOG_ERROR => log::Level::Error,
        abi::LOG_WARNING => log::Level::Warn,
        abi::LOG_INFO => log::Level::Info,
        _ => log::Level::Debug,
    };
    // SAFETY: the line ends in a zero byte, and is lent for the call.
    let line = unsafe { CStr::from_ptr(line) };
    contain(|| log::log!(target: LOG_TARGET, level, "Quarry: {}", line.to_string_lossy()));
}

unsafe extern "C" fn forward_output(user: *mut c_void, json: *const c_char) -> i32 {
    // SAFETY: `user` is the tool's closure, which only this thread calls, and the text ends in a zero byte.
    let (on_output, json) = unsafe { (&mut *user.cast::<OnOutput>(), CStr::from_ptr(json)) };
    let goes_on = contain(|| parse_json(json.to_bytes()).is_ok_and(|output| on_output(output).is_continue()));
    i32::from(goes_on != Some(true))
}

/// Keeps a panic out of the plugin's frames. The panic hook has already reported it.
fn contain<T>(callback: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(callback)).ok()
}

/// Lends `call` an error buffer, and turns its code into a result.
fn check(call: impl FnOnce(*mut abi::Error) -> i32) -> Result<()> {
    const CAPACITY: usize = 4096;
    let mut text = [0u8; CAPACITY];
    let size = abi::size::<abi::Error>();
    let kind = match call(&mut abi::Error { size, capacity: CAPACITY as u32, text: text.as_mut_ptr().cast() }) {
        abi::OK => return Ok(()),
        abi::ERROR_CONFIG => ErrorKind::Config,
        abi::ERROR_DEVICE => ErrorKind::Device,
        _ => ErrorKind::Other,
    };
    Err(Error::new(kind, String::from_utf8_lossy(until_zero(&text))))
}

pub(crate) fn c_string(bytes: &[u8]) -> Result<CString> {
    CString::new(bytes).map_err(|_| Error::new(ErrorKind::Other, format!("{} holds a zero byte", bytes.escape_ascii())))
}

fn until_zero(buffer: &[u8]) -> &[u8] {
    CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes)
}

fn parse_json(json: &[u8]) -> Result<Value> {
    serde_json::from_slice(json)
        .map_err(|error| Error::new(ErrorKind::Other, format!("the plugin's reply is not JSON: {error}")))
}
