#include "tests/plugin/host.hpp"

#include <cstring>
#include <fstream>

namespace quarry::test {

bool eventually(const std::function<bool()>& condition) {
  const Instant deadline = Clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return true;
}

Difficulty unsolvable() {
  std::array<u8, 64> most{};
  most.fill(0xff);
  return Difficulty::from_big_endian(most);
}

PreHash pre_hash_of(u64 number) {
  PreHash pre_hash{};
  std::memcpy(pre_hash.data(), &number, sizeof number);
  return pre_hash;
}

bool is_valid(const Find& find) {
  return wins(find.seal, pow_hash(pre_hash_of(find.job->id), find.seal), find.job->difficulty.target());
}

void save_config(const std::filesystem::path& file, std::string_view keys) {
  const std::filesystem::path draft = file.string() + ".new";
  std::ofstream(draft) << R"({"mining": {)" << keys << "}}\n";
  std::filesystem::rename(draft, file);
}

HostOptions Inbox::options(const std::filesystem::path& config, const std::filesystem::path& data_folder) {
  const auto collect_seal = [this](const Find& find) {
    {
      const std::lock_guard lock(mutex_);
      seals_.push_back(find);
    }
    arrived_.notify_all();
    if (on_seal) on_seal(find);
  };
  const auto collect_line = [this](LogLevel level, const std::string& line) {
    constexpr std::array kLevels = {"", "error: ", "warning: ", "info: ", "debug: "};
    constexpr std::size_t kKept = 1 << 15;
    const std::lock_guard lock(mutex_);
    if (log_.size() > 2 * kKept) log_.erase(0, kKept);
    log_ += kLevels.at(static_cast<std::size_t>(level)) + line + "\n";
  };
  return {.config_path = config, .data_folder = data_folder, .on_seal = collect_seal, .on_log = collect_line};
}

std::optional<Find> Inbox::take_seal(Instant deadline) {
  std::unique_lock lock(mutex_);
  if (seals_.empty() && deadline <= Clock::now()) return std::nullopt;
  if (!arrived_.wait_until(lock, deadline, [this] { return !seals_.empty(); })) return std::nullopt;
  Find find = std::move(seals_.front());
  seals_.pop_front();
  return find;
}

std::string Inbox::log() const {
  const std::lock_guard lock(mutex_);
  return log_;
}

}  // namespace quarry::test
