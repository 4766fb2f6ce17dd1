/* A plugin that passes everything to the one at QUARRY_PLUGIN, but has it mine each template at QUARRY_TEST_DIFFICULTY.
 * The chain takes such seals for as long as its own difficulty is lower, so this sets the pace of a miner. */
#include <dlfcn.h>
#include <quarry.h>
#include <stdlib.h>

static const quarry_api* real;
static uint64_t difficulty;

static quarry_result set_template(quarry_miner* miner, const quarry_template* block, quarry_error* error) {
  quarry_template harder = *block;
  uint64_t rest = difficulty;
  for (size_t byte = sizeof harder.difficulty; byte-- > 0; rest >>= 8) harder.difficulty[byte] = (uint8_t)rest;
  return real->set_template(miner, &harder, error);
}

const quarry_api* quarry_get_api(void) {
  static quarry_api table;
  const char* digits = getenv("QUARRY_TEST_DIFFICULTY");
  void* library = dlopen(getenv("QUARRY_PLUGIN"), RTLD_NOW);
  if (digits == NULL || library == NULL) return NULL;
  difficulty = strtoull(digits, NULL, 10);
  real = ((quarry_get_api_function)dlsym(library, QUARRY_ENTRY_POINT))();
  table = *real;
  table.set_template = set_template;
  return &table;
}
