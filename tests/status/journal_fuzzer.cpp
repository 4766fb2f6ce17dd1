// Any bytes as a journal: the counts add up, and each entry that is read can be written and read again.
#include <cstdlib>

#include "plugin/journal/file.hpp"
#include "plugin/journal/ledger.hpp"

namespace quarry {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

const Seal& seal_in(const Entry& entry) {
  const auto* block = std::get_if<Block>(&entry);
  return block != nullptr ? block->seal : std::get<DatedOutcome>(entry).outcome.seal;
}

void read_journal(std::string_view bytes) {
  Ledger ledger;
  LineSplitter splitter([&](std::string_view line) {
    const std::optional<Entry> entry = parse_entry(line);
    if (!entry) return;
    ledger.apply(*entry);
    const std::string written = format_entry(*entry);
    const std::optional<Entry> again = parse_entry(written);
    require(written.find('\n') == written.size() - 1);
    require(again && again->index() == entry->index() && seal_in(*again) == seal_in(*entry));
  });
  splitter.feed(bytes.substr(0, bytes.size() / 2));
  splitter.feed(bytes.substr(bytes.size() / 2));
  splitter.feed("\n");

  ledger.abandon();
  const BlockCounts& counts = ledger.counts();
  require(counts.pending == 0 && counts.found == counts.refused + counts.final + counts.orphaned + counts.unknown);
  require(ledger.undecided().size() <= counts.unknown);
  require(ledger.recent().size() == std::min<u64>(counts.found, Ledger::kRecent));
}

}  // namespace
}  // namespace quarry

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  quarry::read_journal({reinterpret_cast<const char*>(data), size});
  return 0;
}
