//! Finds `libquarry.so`, checks it and loads it.

use std::ffi::{c_void, CStr};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use sha2::{Digest, Sha256};

use crate::miner::c_string;
use crate::{abi, Config, Error, ErrorKind, Result};

const NAMES: [&str; 2] = ["libquarry.so", "libquarry.so.1"];
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib"];

/// The plugin. It stays loaded for the life of the process.
pub struct Library {
    api: &'static abi::Api,
    path: PathBuf,
}

impl Library {
    /// Loads the plugin that `config` names. If it names none, looks in `../lib` from this program, then on the
    /// system's library path.
    pub fn load(config: &Config) -> Result<Self> {
        let digest = config.plugin_sha256.as_ref();
        if let Some(path) = &config.plugin {
            return Self::open(path, digest);
        }
        let folders = search_path();
        let mut files = folders.iter().flat_map(|folder| NAMES.map(|name| folder.join(name)));
        if let Some(path) = files.find(|path| path.exists()) {
            return Self::open(&path, digest);
        }
        let mut places: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
        // The cache names a file only once it has run it: too late for a checksum.
        if digest.is_none() {
            for name in NAMES {
                match dlopen(Path::new(name)) {
                    Ok(handle) => return Self::bind(handle, Path::new(name)),
                    Err(why) if why.starts_with(&format!("{name}: ")) => {}
                    Err(why) => return Err(not_loaded(Path::new(name), &why)),
                }
            }
            places.push("ldconfig's cache".into());
        }
        let (places, config) = (places.join(", "), config.path.display());
        let message = format!("cannot find libquarry.so in {places}; install it, or set mining.plugin in {config}");
        Err(Error::new(ErrorKind::Plugin, message))
    }

    /// Loads the file at the absolute `path`, if it has the given SHA-256.
    pub fn open(path: &Path, sha256: Option<&[u8; 32]>) -> Result<Self> {
        let unreadable = |error| refuse(path, format!("cannot be read: {error}"));
        if !path.try_exists().map_err(unreadable)? {
            return Err(refuse(path, "does not exist"));
        }
        if !path.is_file() {
            return Err(refuse(path, "is not a file"));
        }
        let bytes = fs::read(path).map_err(unreadable)?;
        if let Some(expected) = sha256 {
            let actual: [u8; 32] = Sha256::digest(&bytes).into();
            if actual != *expected {
                let (actual, expected) = (hex::encode(actual), hex::encode(expected));
                return Err(refuse(path, format!("has SHA-256 {actual}, but mining.plugin_sha256 is {expected}")));
            }
        }
        if is_cut_short(&bytes) {
            return Err(refuse(path, "is cut short; copy or build it again"));
        }
        Self::bind(dlopen(path).map_err(|why| not_loaded(path, &why))?, path)
    }

    /// Where it was loaded from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its release, such as "0.1.0".
    pub fn version(&self) -> String {
        // SAFETY: the table's text ends in a zero byte, and lives as long as the process.
        unsafe { CStr::from_ptr(self.api.version) }.to_string_lossy().into_owned()
    }

    pub(crate) fn api(&self) -> &'static abi::Api {
        self.api
    }

    fn bind(handle: *mut c_void, path: &Path) -> Result<Self> {
        // SAFETY: the handle came from dlopen, and the header gives the symbol this type. Null becomes None.
        let entry: Option<abi::GetApi> = unsafe { mem::transmute(libc::dlsym(handle, abi::ENTRY_POINT.as_ptr())) };
        let Some(entry) = entry else {
            let symbol = abi::ENTRY_POINT.to_string_lossy();
            return Err(refuse(path, format!("has no symbol {symbol}, so it is not a Quarry plugin")));
        };
        // SAFETY: the entry point has no preconditions.
        let table = unsafe { entry() };
        if table.is_null() {
            return Err(refuse(path, "gave no table of functions"));
        }
        // SAFETY: the table of every version starts with these two fields.
        let [size, version] = unsafe { table.cast::<[u32; 2]>().read() };
        if version != abi::ABI_VERSION {
            return Err(refuse(path, format!("has ABI version {version}, but this node needs {}", abi::ABI_VERSION)));
        }
        if size < abi::size::<abi::Api>() {
            return Err(refuse(path, "is older than this node needs: its table of functions is too short"));
        }
        // SAFETY: the table has our version and at least our size, and is never unloaded.
        Ok(Self { api: unsafe { &*table }, path: path.to_owned() })
    }
}

/// Never the working directory, which a relative entry of `LD_LIBRARY_PATH` would bring in.
fn search_path() -> Vec<PathBuf> {
    let beside = env::current_exe().ok().and_then(|program| Some(program.parent()?.parent()?.join("lib")));
    let listed = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let listed = env::split_paths(&listed).filter(|folder| folder.is_absolute());
    beside.into_iter().chain(listed).chain(SYSTEM_FOLDERS.map(PathBuf::from)).collect()
}

/// Whether an ELF file lacks its section table, which comes last. Loading such a file can end in SIGBUS.
fn is_cut_short(file: &[u8]) -> bool {
    if !file.starts_with(b"\x7fELF\x02") || file.len() < size_of::<libc::Elf64_Ehdr>() {
        return false; // The loader refuses these by itself.
    }
    // SAFETY: the bytes are there, and any values make a header.
    let header = unsafe { file.as_ptr().cast::<libc::Elf64_Ehdr>().read_unaligned() };
    header.e_shoff.saturating_add(u64::from(header.e_shnum) * u64::from(header.e_shentsize)) > file.len() as u64
}

fn dlopen(path: &Path) -> std::result::Result<*mut c_void, String> {
    let path = c_string(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the path ends in a zero byte. That the library is fit to run is the operator's word.
    let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL | libc::RTLD_NODELETE) };
    if handle.is_null() {
        // SAFETY: after a failure, dlerror gives this thread's message.
        return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned());
    }
    Ok(handle)
}

/// The loader's message starts with the file at fault: the plugin, or a library that it needs.
fn not_loaded(path: &Path, why: &str) -> Error {
    match why.strip_prefix(&format!("{}: ", path.display())) {
        Some(why) if !why.contains("undefined symbol") => refuse(path, format!("cannot be loaded: {why}")),
        _ => refuse(path, format!("lacks a dependency: {why}")),
    }
}

fn refuse(path: &Path, problem: impl Display) -> Error {
    Error::new(ErrorKind::Plugin, format!("the plugin {} {problem}", path.display()))
}
