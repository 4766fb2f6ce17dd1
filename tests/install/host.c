/* The smallest host: loads the plugin, gives it one template, and prints the seal as `quarry verify` takes it.
 *
 *   cc host.c -o host $(pkg-config --cflags quarry) && ./host $(pkg-config --variable=plugin quarry)
 */
#include <dlfcn.h>
#include <quarry.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

struct host {
  sem_t found;
  quarry_seal seal;
};

/* On a thread of the plugin's. The seal is only borrowed, so copy it. */
static void on_seal(void* user, const quarry_seal* seal) {
  struct host* host = user;
  host->seal = *seal;
  sem_post(&host->found);
}

static void on_log(void* user, uint32_t level, const char* line) {
  (void)user;
  if (level <= QUARRY_LOG_INFO) fprintf(stderr, "%s\n", line);
}

static int fail(const char* why) {
  fprintf(stderr, "host: %s\n", why);
  return 1;
}

static void print_hex(const uint8_t* bytes, size_t count) {
  for (size_t i = 0; i < count; ++i) printf("%02x", bytes[i]);
  putchar(' ');
}

int main(int argc, char** argv) {
  void* library = dlopen(argc > 1 ? argv[1] : "libquarry.so.1", RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, QUARRY_ENTRY_POINT) : NULL;
  if (!entry) return fail(dlerror());
  const quarry_api* api = ((quarry_get_api_function)entry)();
  if (api->abi_version != QUARRY_ABI_VERSION) return fail("the plugin has another ABI version");

  struct host host;
  sem_init(&host.found, 0, 0);
  char text[1024];
  quarry_error error = {.size = sizeof error, .capacity = sizeof text, .text = text};
  const quarry_options options = {.size = sizeof options,
                                  .abi_version = QUARRY_ABI_VERSION,
                                  .overrides = "{\"enabled\": true}", /* A node gives config_path instead. */
                                  .user = &host,
                                  .on_seal = on_seal,
                                  .on_log = on_log};
  quarry_miner* miner;
  if (api->create(&options, &miner, &error) != QUARRY_OK) return fail(text);

  quarry_template block = {.size = sizeof block, .id = 1, .height = 1};
  memset(block.pre_hash, 0x51, sizeof block.pre_hash);
  block.difficulty[61] = 1; /* Big-endian: 65536. */
  if (api->set_template(miner, &block, &error) != QUARRY_OK) return fail(text);
  while (sem_wait(&host.found) != 0) continue;

  quarry_outcome outcome = {.size = sizeof outcome, .fate = QUARRY_FATE_BEST, .height = 1};
  memcpy(outcome.seal, host.seal.seal, sizeof outcome.seal);
  if (api->report(miner, &outcome, &error) != QUARRY_OK || api->destroy(miner, &error) != QUARRY_OK) return fail(text);

  print_hex(host.seal.pre_hash, sizeof host.seal.pre_hash);
  print_hex(host.seal.seal, sizeof host.seal.seal);
  puts("65536");
  return 0;
}
