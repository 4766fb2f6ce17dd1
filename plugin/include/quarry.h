/* Quarry's C ABI: how a node drives the mining plugin.
 *
 * Loading    dlopen the library, look up QUARRY_ENTRY_POINT, and check the table's abi_version before anything else.
 *            Never unload it.
 * Structs    Each starts with its own size, and only grows. Zero it, then set `size` to its sizeof. A struct that is
 *            shorter than its first release is refused. One that is longer than the plugin knows is taken if the extra
 *            bytes are zero, and refused otherwise.
 * Pointers   Are borrowed for the length of the call, in both directions, unless their comment says more.
 * Text       Is UTF-8 and ends in a zero byte. Paths are the file system's bytes.
 * Errors     A call returns QUARRY_OK or a code, and describes a failure in the caller's quarry_error, which may be
 *            null.
 * Threads    Any thread may make any call, and several may at once. Only create, destroy and run_tool wait for a
 *            device.
 * Callbacks  Come from the plugin's threads; on_log may come before create or run_tool has returned. Each callback runs
 *            one call at a time, but on_seal and on_log may overlap. They may call back in, except to destroy. A slow
 *            one delays later calls of itself, never the search. They must not unwind.
 */
#ifndef QUARRY_H
#define QUARRY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only if a host of the old version could no longer work. */
#define QUARRY_ABI_VERSION 1u
#define QUARRY_ENTRY_POINT "quarry_get_api"

typedef int32_t quarry_result;
#define QUARRY_OK 0
#define QUARRY_ERROR_ARGUMENT 1 /* A null pointer, a short struct, or a value out of range. */
#define QUARRY_ERROR_VERSION 2  /* The host asks for something that this plugin is too old to know. */
#define QUARRY_ERROR_STATE 3    /* A destroyed miner, or destroy from a callback. */
#define QUARRY_ERROR_CONFIG 4   /* The config file is refused. */
#define QUARRY_ERROR_DEVICE 5   /* An engine, card or kernel that was asked for is absent, or failed. */
#define QUARRY_ERROR_BUFFER 6   /* The caller's buffer is too small. */
#define QUARRY_ERROR_INTERNAL 7 /* Out of memory, threads or descriptors. */

#define QUARRY_LOG_ERROR 1u
#define QUARRY_LOG_WARNING 2u
#define QUARRY_LOG_INFO 3u
#define QUARRY_LOG_DEBUG 4u

#define QUARRY_PAUSE_NO_TEMPLATE 1u /* The host has nothing to mine, and cannot say more. */
#define QUARRY_PAUSE_SYNCING 2u
#define QUARRY_PAUSE_NO_PEERS 3u

#define QUARRY_FATE_REFUSED 1u  /* The host did not take the seal. If its template still stands, mining goes on. */
#define QUARRY_FATE_IMPORTED 2u /* In the host's database, but not on its best chain. */
#define QUARRY_FATE_BEST 3u     /* On the best chain. */
#define QUARRY_FATE_FINAL 4u
#define QUARRY_FATE_ORPHANED 5u /* Another block became final in its place. */

/* One running miner. */
typedef struct quarry_miner quarry_miner;

/* The caller's buffer for the text of a failure, which is cut to fit. 1,024 bytes hold nearly all. */
typedef struct quarry_error {
  uint32_t size;
  uint32_t capacity;
  char* text;
} quarry_error;

typedef struct quarry_template {
  uint32_t size;
  uint32_t reserved;
  uint64_t id;     /* The host's own name for it, handed back with its seal. */
  uint64_t height; /* Of the block being mined; 0 if the host does not know. */
  uint8_t pre_hash[32];
  uint8_t difficulty[64]; /* Big-endian; at least 1. */
} quarry_template;

/* A seal that has passed the exact hash. */
typedef struct quarry_seal {
  uint32_t size;
  uint32_t reserved;
  uint64_t template_id;
  uint8_t pre_hash[32];
  uint8_t seal[64];
  const char* engine; /* "cuda", "vulkan" or "cpu". */
  uint64_t found_ns;  /* When its batch reached the host's memory, by CLOCK_MONOTONIC. */
} quarry_seal;

/* What became of a seal. A block's fate may change until it is final or orphaned. */
typedef struct quarry_outcome {
  uint32_t size;
  uint32_t fate;
  uint64_t height; /* 0 if unknown. */
  uint8_t seal[64];
  uint8_t block_hash[32]; /* Zeros if unknown. */
} quarry_outcome;

typedef struct quarry_options {
  uint32_t size;
  uint32_t abi_version;    /* QUARRY_ABI_VERSION. */
  const char* config_path; /* The node config file, which is then watched for changes. Null for none. */
  const char* overrides;   /* A JSON object of `mining` keys that win over the file's. Null for none. */
  const char* data_dir;    /* For the journal and the tuning cache; made if missing. Null to store nothing. */
  void* user;              /* Handed to the callbacks. It and they must stay valid until destroy returns. */
  /* The first valid seal of the current template. The search then rests until there is a new template, or this seal is
   * reported refused. */
  void (*on_seal)(void* user, const quarry_seal* seal);
  /* One line, free of control characters. May be null. */
  void (*on_log)(void* user, uint32_t level, const char* line);
} quarry_options;

/* Lives as long as the process. Later versions add functions at its end: check `size` before using those. */
typedef struct quarry_api {
  uint32_t size;
  uint32_t abi_version;
  const char* version; /* The release, such as "0.1.0". */

  /* Reads the config and chooses devices, which start in the background. The miner idles until it has a template. */
  quarry_result (*create)(const quarry_options* options, quarry_miner** miner, quarry_error* error);

  /* Stops the miner within a bounded time, even if a driver hangs. No callback runs once it has returned. */
  quarry_result (*destroy)(quarry_miner* miner, quarry_error* error);

  /* Replaces the template and ends any pause. The latest wins; there is no queue. */
  quarry_result (*set_template)(quarry_miner* miner, const quarry_template* block, quarry_error* error);

  /* Drops the template, and idles for the given QUARRY_PAUSE_ reason until the next one. */
  quarry_result (*pause)(quarry_miner* miner, uint32_t reason, quarry_error* error);

  /* Tells what became of a seal, from this run or from one whose journal left it undecided. */
  quarry_result (*report)(quarry_miner* miner, const quarry_outcome* outcome, quarry_error* error);

  /* Writes the status as JSON, and sets *needed (which may be null) to its length with the closing zero byte.
   * Gives QUARRY_ERROR_BUFFER if that is over `capacity`. */
  quarry_result (*status)(quarry_miner* miner, char* json, size_t capacity, size_t* needed, quarry_error* error);

  /* Runs a diagnostic without a miner, and blocks until it ends. `request` is a JSON object that names the tool, such
   * as {"tool":"devices"}. Progress and then the result come to `on_output`, as one JSON object a call, on the caller's
   * thread; it returns nonzero to cancel. options->on_seal is not used. */
  quarry_result (*run_tool)(const quarry_options* options, const char* request,
                            int32_t (*on_output)(void* user, const char* json), quarry_error* error);
} quarry_api;

/* The library's one exported symbol. */
const quarry_api* quarry_get_api(void);
typedef const quarry_api* (*quarry_get_api_function)(void);

#ifdef __cplusplus
}
#endif

#endif /* QUARRY_H */
