#include "plugin/journal/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "plugin/journal/file.hpp"
#include "plugin/journal/ledger.hpp"
#include "tests/status/samples.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

namespace fs = std::filesystem;

Outcome outcome_of(u64 height, Fate fate) { return {seal_of(height), fate, height, BlockHash{{0xcd}}}; }
std::string found_line(u64 height) { return format_entry(block_at(height)); }
std::string fate_line(u64 height, Fate fate) { return format_entry(DatedOutcome{kNoon, outcome_of(height, fate)}); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

BlockSummary loaded(const Journal& journal) {
  REQUIRE(eventually([&] { return journal.summary().loaded; }));
  return journal.summary();
}

struct Folder : TemporaryFolder {
  fs::path file() const { return path() / "blocks.jsonl"; }
  std::string text() const { return fs::is_regular_file(file()) ? read_file(file()) : ""; }
  bool gets_lines(std::ptrdiff_t count) const {
    return eventually([&] { return std::ranges::count(text(), '\n') == count; });
  }
  BlockSummary reopened() const { return loaded(Journal(path())); }

  /// Holds up every journal on this folder, as a disk that hangs would, until the result is destroyed.
  Descriptor stall() const {
    Descriptor lock(open(file().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    REQUIRE(flock(lock.get(), LOCK_EX) == 0);
    return lock;
  }
};

/// While it lives, no file can grow beyond `bytes`.
class FullDisk {
 public:
  explicit FullDisk(std::size_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

TEST_CASE("the first version of the format stays readable") {
  const Folder folder;
  fs::copy_file(QUARRY_SOURCE_DIR "/tests/status/journals/version-1.jsonl", folder.file());
  const BlockSummary summary = folder.reopened();
  CHECK(summary.lifetime == BlockCounts{.found = 4, .refused = 1, .final = 1, .orphaned = 1, .unknown = 1});
  const Block& first = summary.recent.back();
  CHECK(first.found_at == kNoon + 250ms);
  CHECK(first.difficulty == Difficulty(4'000'000));
  CHECK(first.effort == 0.5);
  CHECK(first.hash == BlockHash{{0xcd}});
  CHECK(folder.text().starts_with(format_entry(first)));
}

TEST_CASE("blocks that a run leaves undecided are unknown until the next settles them") {
  const Folder folder;
  {
    Journal journal(folder.path());
    for (const u64 height : {1, 2, 3}) journal.found(block_at(height));
    journal.report(outcome_of(1, Fate::kFinal));
    journal.report(outcome_of(2, Fate::kBest));
    CHECK(journal.summary().this_run == BlockCounts{.found = 3, .pending = 2, .final = 1});
    CHECK(journal.summary().undecided.empty());
    REQUIRE(folder.gets_lines(5));
  }
  Journal journal(folder.path());
  const BlockSummary summary = loaded(journal);
  CHECK(summary.this_run == BlockCounts{});
  CHECK(summary.lifetime == BlockCounts{.found = 3, .final = 1, .unknown = 2});
  REQUIRE(summary.undecided.size() == 2);
  CHECK(summary.undecided[0].seal == seal_of(2));
  CHECK(summary.undecided[0].hash == BlockHash{{0xcd}});

  journal.report(outcome_of(2, Fate::kOrphaned));
  journal.found(block_at(4));
  CHECK(journal.summary().recent.front().height == 4);
  REQUIRE(folder.gets_lines(7));
  CHECK(folder.reopened().lifetime == BlockCounts{.found = 4, .final = 1, .orphaned = 1, .unknown = 2});
}

TEST_CASE("a fate may change until it is final or orphaned") {
  Ledger ledger;
  REQUIRE(ledger.add(block_at(1)));
  CHECK_FALSE(ledger.add(block_at(1)));
  CHECK_FALSE(ledger.settle(outcome_of(2, Fate::kBest)));
  for (const Fate fate : {Fate::kRefused, Fate::kBest, Fate::kImported}) CHECK(ledger.settle(outcome_of(1, fate)));
  CHECK_FALSE(ledger.settle(outcome_of(1, Fate::kImported)));
  CHECK(ledger.settle({seal_of(1), Fate::kFinal}));
  CHECK_FALSE(ledger.settle(outcome_of(1, Fate::kOrphaned)));
  CHECK(ledger.counts() == BlockCounts{.found = 1, .final = 1});
  CHECK(ledger.recent()[0].height == 1);
  CHECK(ledger.recent()[0].hash == BlockHash{{0xcd}});
}

TEST_CASE("memory is bounded, whether or not blocks are ever decided") {
  constexpr u64 kBlocks = 4000, kDepth = 180;
  Ledger followed, ignored;
  followed.add(block_at(0));
  for (u64 height = 1; height < kBlocks; ++height) {
    followed.add(block_at(height));
    ignored.add(block_at(height));
    if (height > kDepth) followed.settle(outcome_of(height - kDepth, Fate::kFinal));
  }
  // Decided blocks are let go, so they never crowd out the first.
  CHECK(followed.counts() == BlockCounts{.found = kBlocks, .pending = kDepth + 1, .final = kBlocks - kDepth - 1});
  CHECK(followed.recent().size() == Ledger::kRecent);
  CHECK(ignored.undecided().size() == Ledger::kCapacity);
  CHECK(ignored.counts().unknown == kBlocks - 1 - Ledger::kCapacity);
}

TEST_CASE("a line that is torn at any byte costs no other") {
  const std::string first = found_line(1), second = found_line(2);
  for (std::size_t kept = 0; kept + 1 < second.size(); ++kept) REQUIRE_FALSE(parse_entry(second.substr(0, kept)));

  const std::size_t kept = GENERATE_COPY(1, 100, second.size() - 1);
  const u64 whole = kept == second.size() - 1 ? 2 : 1;
  const Folder folder;
  folder.write("blocks.jsonl", first + second.substr(0, kept));
  Journal journal(folder.path());
  CHECK(loaded(journal).lifetime.found == whole);
  journal.found(block_at(3));
  REQUIRE(folder.gets_lines(3));
  CHECK(folder.text() == first + second.substr(0, kept) + '\n' + found_line(3));
}

TEST_CASE("what this release cannot read is passed over and kept") {
  const std::string text =
      replaced(found_line(1), "{", R"({"new":{"seal":[1e-2147483647,{"height":9}]},)") +
      replaced(found_line(2), R"("version":1)", R"("version":2)") + replaced(found_line(3), "found", "dreamt") +
      replaced(fate_line(1, Fate::kFinal), "final", "spent") + replaced(found_line(4), "2026-03-01", "2026-02-30") +
      replaced(found_line(5), "4000000", "0") + replaced(found_line(6), "}", std::string("}\0!", 3)) +
      std::string(30'000, '[') + '\n' + std::string(200'000, '\0') + '\n' + replaced(found_line(7), "\n", "\r\n");
  const Folder folder;
  folder.write("blocks.jsonl", text);
  Journal journal(folder.path());
  const BlockSummary summary = loaded(journal);
  CHECK(summary.lifetime == BlockCounts{.found = 2, .unknown = 2});
  CHECK(summary.recent.back().height == 1);
  CHECK(summary.fault.empty());
  journal.found(block_at(8));
  CHECK(eventually([&] { return folder.text() == text + found_line(8); }));
}

TEST_CASE("any device name makes a line that can be read back") {
  Block block = block_at(1);
  block.device = "\"\n\xff" + std::string(100'000, 'x');
  const std::optional<Entry> entry = parse_entry(format_entry(block));
  REQUIRE(entry);
  CHECK(std::get<Block>(*entry).device.starts_with("\" �xxx"));
}

TEST_CASE("a full disk is named, loses nothing, and is caught up with") {
  const Folder folder;
  Journal journal(folder.path());
  std::string fault;
  {
    // The test's own output may be a file, so nothing is asserted under the limit.
    const FullDisk full(found_line(1).size() + 100);
    for (const u64 height : {1, 2, 3}) journal.found(block_at(height));
    eventually([&] { return !(fault = journal.summary().fault).empty(); });
    journal.found(block_at(4));
  }
  CHECK(fault == "cannot write " + folder.file().string() + ": File too large");
  REQUIRE(folder.gets_lines(5));
  CHECK(eventually([&] { return journal.summary().fault.empty(); }));
  CHECK(folder.reopened().lifetime.found == 4);
}

TEST_CASE("a folder that cannot hold a journal is named, and blocks are still counted") {
  const Folder folder;
  fs::path place = folder.path();
  std::string words;
  SECTION("a file in the folder's place") {
    place = folder.write("file", "") / "quarry";
    words = "cannot make the folder " + place.string();
  }
  SECTION("a pipe in the file's place") {
    REQUIRE(mkfifo(folder.file().c_str(), 0600) == 0);
    words = "is not a plain file";
  }
  Journal journal(place);
  journal.found(block_at(1));
  REQUIRE(eventually([&] { return !journal.summary().fault.empty(); }));
  CHECK_THAT(journal.summary().fault, has(words));
  CHECK(journal.summary().this_run.found == 1);
}

TEST_CASE("no call waits for a disk that hangs") {
  const Folder folder;
  folder.write("blocks.jsonl", found_line(1));
  Descriptor stall = folder.stall();
  Journal journal(folder.path());
  journal.found(block_at(2));
  journal.report(outcome_of(1, Fate::kFinal));
  CHECK_FALSE(journal.summary().loaded);
  CHECK(journal.summary().lifetime == BlockCounts{.found = 1, .pending = 1});

  SECTION("it is named, and what came meanwhile is written afterwards") {
    const auto fault_in_a_minute = [&] { return journal.summary(Clock::now() + 1min).fault; };
    CHECK_THAT(fault_in_a_minute(), has("has waited for over 30 s"));
    stall = Descriptor();
    CHECK(loaded(journal).lifetime == BlockCounts{.found = 2, .pending = 1, .final = 1});
    CHECK(folder.gets_lines(3));
    CHECK(eventually([&] { return fault_in_a_minute().empty(); }));
  }
  SECTION("the queue is bounded, and says when it has overflowed") {
    for (u64 height = 3; height <= 10'000; ++height) journal.found(block_at(height));
    CHECK(journal.summary().lifetime.found == 9999);
    CHECK_THAT(journal.summary().fault, has("lacks some entries"));
    stall = Descriptor();
    CHECK(eventually([&] { return fs::file_size(folder.file()) > 8192 * found_line(1).size(); }));
  }
  SECTION("closing gives up on it") {
    Journal(folder.path()).found(block_at(3));
    CHECK(folder.text() == found_line(1));
    stall = Descriptor();
    CHECK(folder.gets_lines(4));
  }
}

TEST_CASE("two miners can share a folder, and the file can be moved away under them") {
  const Folder folder;
  Journal one(folder.path()), other(folder.path());
  for (u64 height = 1; height <= 200; ++height) {
    Journal& journal = height % 2 ? one : other;
    journal.found(block_at(height));
    journal.report(outcome_of(height, Fate::kFinal));
  }
  REQUIRE(folder.gets_lines(400));
  CHECK(folder.reopened().lifetime == BlockCounts{.found = 200, .final = 200});

  fs::rename(folder.file(), folder.path() / "old.jsonl");
  one.found(block_at(201));
  CHECK(eventually([&] { return folder.text() == found_line(201); }));
}

TEST_CASE("SIGKILL at any moment loses no entry that was written") {
  const Folder folder;
  folder.write("blocks.jsonl", "");
  std::string before;
  for (int round = 0; round < 12; ++round) {
    const pid_t writer = fork();
    if (writer == 0) {
      execl(QUARRY_JOURNAL_WRITER, QUARRY_JOURNAL_WRITER, folder.path().c_str(), nullptr);
      _exit(1);
    }
    REQUIRE(writer > 0);
    const bool grew = eventually([&] { return fs::file_size(folder.file()) > before.size() + 2000 + 700 * round; });
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    REQUIRE(grew);
    REQUIRE(folder.text().starts_with(before));
    before = folder.text();
  }

  // Each run goes on from the number of blocks that it read, so one that was lost or misread would break the sequence.
  u64 height = 0, unreadable = 0;
  LineSplitter([&](std::string_view line) {
    const std::optional<Entry> entry = parse_entry(line);
    unreadable += !entry;
    if (entry && std::holds_alternative<Block>(*entry)) REQUIRE(std::get<Block>(*entry).height == ++height);
  }).feed(before);
  CHECK(height >= 12);
  CHECK(unreadable <= 12);
}

TEST_CASE("with no folder, blocks are only counted") {
  Journal journal({});
  journal.found(block_at(1));
  journal.report(outcome_of(1, Fate::kRefused));
  CHECK(journal.summary().loaded);
  CHECK(journal.summary().lifetime == BlockCounts{.found = 1, .refused = 1});
}

}  // namespace
}  // namespace quarry::test
