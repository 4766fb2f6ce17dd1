//! `quarry.h` in Rust. The header has the contract of every item; a test holds the two to the same layout.
#![allow(missing_docs)]

use std::ffi::{c_char, c_void, CStr};

pub const ABI_VERSION: u32 = 1;
pub const ENTRY_POINT: &CStr = c"quarry_get_api";

pub const OK: i32 = 0;
pub const ERROR_CONFIG: i32 = 4;
pub const ERROR_DEVICE: i32 = 5;
pub const ERROR_BUFFER: i32 = 6;

pub const LOG_ERROR: u32 = 1;
pub const LOG_WARNING: u32 = 2;
pub const LOG_INFO: u32 = 3;

#[repr(C)]
pub struct Miner {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct Error {
    pub size: u32,
    pub capacity: u32,
    pub text: *mut c_char,
}

#[repr(C)]
pub struct Template {
    pub size: u32,
    pub reserved: u32,
    pub id: u64,
    pub height: u64,
    pub pre_hash: [u8; 32],
    pub difficulty: [u8; 64],
}

#[repr(C)]
pub struct Seal {
    pub size: u32,
    pub reserved: u32,
    pub template_id: u64,
    pub pre_hash: [u8; 32],
    pub seal: [u8; 64],
    pub engine: *const c_char,
    pub found_ns: u64,
}

#[repr(C)]
pub struct Outcome {
    pub size: u32,
    pub fate: u32,
    pub height: u64,
    pub seal: [u8; 64],
    pub block_hash: [u8; 32],
}

#[repr(C)]
pub struct Options {
    pub size: u32,
    pub abi_version: u32,
    pub config_path: *const c_char,
    pub overrides: *const c_char,
    pub data_dir: *const c_char,
    pub user: *mut c_void,
    pub on_seal: Option<unsafe extern "C" fn(*mut c_void, *const Seal)>,
    pub on_log: Option<unsafe extern "C" fn(*mut c_void, u32, *const c_char)>,
}

pub type OnOutput = unsafe extern "C" fn(*mut c_void, *const c_char) -> i32;

#[repr(C)]
pub struct Api {
    pub size: u32,
    pub abi_version: u32,
    pub version: *const c_char,
    pub create: unsafe extern "C" fn(*const Options, *mut *mut Miner, *mut Error) -> i32,
    pub destroy: unsafe extern "C" fn(*mut Miner, *mut Error) -> i32,
    pub set_template: unsafe extern "C" fn(*mut Miner, *const Template, *mut Error) -> i32,
    pub pause: unsafe extern "C" fn(*mut Miner, u32, *mut Error) -> i32,
    pub report: unsafe extern "C" fn(*mut Miner, *const Outcome, *mut Error) -> i32,
    pub status: unsafe extern "C" fn(*mut Miner, *mut c_char, usize, *mut usize, *mut Error) -> i32,
    pub run_tool: unsafe extern "C" fn(*const Options, *const c_char, OnOutput, *mut Error) -> i32,
}

// SAFETY: the table and its version text are constants that live as long as the process.
unsafe impl Sync for Api {}

pub type GetApi = unsafe extern "C" fn() -> *const Api;

/// The value of a struct's `size` field.
pub const fn size<T>() -> u32 {
    size_of::<T>() as u32
}
