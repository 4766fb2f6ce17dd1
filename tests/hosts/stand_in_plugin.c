/* A plugin whose figures are known in advance, and which breaks the rules on demand.
 *
 * Its one card counts 1 GH/s, or 2 with the kernel cuda-loop, and only half of its hashes are verified. The kernel
 * cuda-wgmma is absent. STAND_IN in the environment may be "busy", "bad-seal", "failed" or "mismatch". */
#define _POSIX_C_SOURCE 200809L
#include <quarry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef ABI_VERSION
#define ABI_VERSION QUARRY_ABI_VERSION
#endif
#ifndef TABLE_SIZE
#define TABLE_SIZE sizeof(quarry_api)
#endif

struct quarry_miner {
  quarry_options options;
  const char* kernel;
  unsigned long long hashes_per_ns, hashes, counted_ns;
  int mining;
};

static int asked_for(const char* behaviour) {
  const char* value = getenv("STAND_IN");
  return value != NULL && strcmp(value, behaviour) == 0;
}

static void count(quarry_miner* miner) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const unsigned long long now = (unsigned long long)time.tv_sec * 1000000000 + (unsigned long long)time.tv_nsec;
  if (miner->mining && !asked_for("failed")) miner->hashes += (now - miner->counted_ns) * miner->hashes_per_ns;
  miner->counted_ns = now;
}

static quarry_result create(const quarry_options* options, quarry_miner** miner, quarry_error* error) {
  if (strstr(options->overrides, "cuda-wgmma") != NULL) {
    snprintf(error->text, error->capacity, "no card has that kernel");
    return QUARRY_ERROR_DEVICE;
  }
  const int fast = strstr(options->overrides, "cuda-loop") != NULL;
  *miner = malloc(sizeof **miner);
  if (*miner == NULL) return QUARRY_ERROR_INTERNAL;
  **miner = (quarry_miner){*options, fast ? "cuda-loop" : "cuda", fast ? 2 : 1};
  return QUARRY_OK;
}

static quarry_result destroy(quarry_miner* miner, quarry_error* error) {
  (void)error;
  free(miner);
  return QUARRY_OK;
}

static quarry_result set_template(quarry_miner* miner, const quarry_template* block, quarry_error* error) {
  (void)error;
  count(miner);
  if (!miner->mining) miner->options.on_log(miner->options.user, QUARRY_LOG_DEBUG, miner->kernel);
  miner->mining = 1;
  const quarry_seal zeros = {.size = sizeof zeros, .template_id = block->id, .engine = "cuda"};
  if (asked_for("bad-seal")) miner->options.on_seal(miner->options.user, &zeros);
  return QUARRY_OK;
}

static quarry_result pause_mining(quarry_miner* miner, uint32_t reason, quarry_error* error) {
  (void)reason, (void)error;
  count(miner);
  miner->mining = 0;
  return QUARRY_OK;
}

static quarry_result report(quarry_miner* miner, const quarry_outcome* outcome, quarry_error* error) {
  (void)miner, (void)outcome, (void)error;
  return QUARRY_OK;
}

static quarry_result status(quarry_miner* miner, char* json, size_t capacity, size_t* needed, quarry_error* error) {
  (void)error;
  count(miner);
  const unsigned long long hashes = miner->hashes;
  const double batches = (double)hashes / 1e6;
  /* The padding outgrows a host's first guess at a buffer. */
  const int length = snprintf(
      json, capacity,
      "{%20000s\"state\":\"%s\",\"reason\":\"the card fell off\",\"hashes\":%llu,\"devices\":[{\"id\":\"gpu0\","
      "\"name\":\"Stand-in\",\"engine\":\"cuda\",\"kernel\":\"%s\",\"state\":\"mining\",\"hashes\":%llu,"
      "\"counted_ns\":%llu,\"shares_expected\":%f,\"hashes_lost\":%llu,\"shares_checked\":%f,\"power_watts\":500,"
      "\"clock_mhz\":1980,\"other_processes\":%d,\"host_time\":{\"count\":%f,\"sum_seconds\":%.9f},"
      "\"device_time\":{\"sum_seconds\":%.9f},\"switch_delay\":{\"p50_seconds\":0.001,\"p99_seconds\":0.002}}]}",
      "", asked_for("failed") ? "failed" : "mining", hashes, miner->kernel, hashes, miner->counted_ns, 2 * batches,
      hashes / 100, batches, asked_for("busy"), batches, batches * 1e-5, batches * 1e-3);
  *needed = (size_t)length + 1;
  return *needed > capacity ? QUARRY_ERROR_BUFFER : QUARRY_OK;
}

static quarry_result run_tool(const quarry_options* options, const char* request,
                              int32_t (*on_output)(void*, const char*), quarry_error* error) {
  (void)request, (void)error;
  on_output(options->user, asked_for("mismatch")
                               ? "{\"event\":\"result\",\"passed\":false,\"runs\":[{\"misses\":77}]}"
                               : "{\"event\":\"result\",\"devices\":[{\"index\":0,\"auto\":\"cuda\",\"engines\":"
                                 "[{\"engine\":\"cuda\",\"kernels\":[\"cuda\",\"cuda-loop\"]}]}]}");
  return QUARRY_OK;
}

const quarry_api* quarry_get_api(void) {
  static const quarry_api api = {TABLE_SIZE,   ABI_VERSION,  "stand-in", create, destroy,
                                 set_template, pause_mining, report,     status, run_tool};
  return &api;
}
