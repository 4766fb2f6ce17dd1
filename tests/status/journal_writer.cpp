// Adds blocks to the journal in the folder that it is given, for a test to kill it at that.
#include "plugin/journal/journal.hpp"
#include "tests/status/samples.hpp"

int main(int argc, char** argv) {
  using namespace quarry;
  using namespace std::chrono_literals;
  if (argc != 2) return 2;
  Journal journal(argv[1]);
  if (!test::eventually([&] { return journal.summary().loaded; })) return 1;

  // Too few to overflow the journal's queue.
  const u64 known = journal.summary().lifetime.found;
  for (u64 height = known + 1; height <= known + 4000; ++height) {
    journal.found(test::block_at(height));
    journal.report({test::seal_of(height), Fate::kFinal});
    std::this_thread::sleep_for(100us);
  }
}
