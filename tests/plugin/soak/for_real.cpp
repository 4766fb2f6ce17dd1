// The steady rate is taken on one unsolvable template, before and after the churn, so that a card's warming up cancels.
#include <algorithm>
#include <ctime>

#include "tests/plugin/soak/soak.hpp"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;

constexpr double kLeastShareOfSteadyRate = 0.99;
constexpr double kSecondsToSeal = 2;

double in_milliseconds(Duration duration) { return 1e3 * in_seconds(duration); }

void print_histogram(std::string_view name, const Histogram& histogram) {
  fmt::print("  {}: median {:.3f} ms, p99 {:.3f} ms, most {:.3f} ms, of {}\n", name,
             in_milliseconds(histogram.quantile(0.5)), in_milliseconds(histogram.quantile(0.99)),
             in_milliseconds(histogram.max()), histogram.count());
}

class RealSoak {
 public:
  RealSoak(const std::string& overrides, const std::filesystem::path& folder) : config_(folder / "node.json") {
    save_config(config_, R"("enabled": true)");
    HostOptions options = inbox_.options(config_, folder / "data");
    options.overrides = overrides;
    miner_.emplace(options, make_environment());
  }

  bool run(std::chrono::seconds length) {
    post(unsolvable());
    const Instant posted = Clock::now();
    const bool started = eventually([&] {
      std::this_thread::sleep_for(20ms);
      const std::vector<DeviceStatus> devices = miner_->snapshot().devices;
      return std::ranges::all_of(devices, [](const DeviceStatus& each) { return each.state == DeviceState::kMining; });
    });
    if (!started) throw std::runtime_error("the devices did not start:\n" + inbox_.log());
    fmt::print("started and tuned {:.2f} s after create returned\n", in_seconds(Clock::now() - posted));

    const Duration steady_time = std::clamp<Duration>(length / 10, 2s, 10s);
    const double before = steady_rate(steady_time);
    const Footprint early;
    const Snapshot first = miner_->snapshot();
    const double seconds_with_work =
        in_seconds(churn(length, Difficulty(static_cast<u64>(kSecondsToSeal * before) + 1)));
    const Snapshot last = miner_->snapshot();
    const Footprint late;
    const double steady = (before + steady_rate(steady_time)) / 2;

    const double rate = static_cast<double>(last.hashes - first.hashes) / seconds_with_work;
    const double useful = rate - static_cast<double>(last.hashes_lost - first.hashes_lost) / seconds_with_work;
    fmt::print("{} templates, {} pauses, {} reloads; {} seals, {} refused, {} stale, {} bad\n",
               last.templates - first.templates, pauses_, reloads_, last.blocks.this_run.found,
               last.blocks.this_run.refused, last.stale_seals, bad_);
    fmt::print(
        "with work for {:.1f} s: {:.2f} MH/s, {:.2f}% of the steady rate; {:.2f}% without work lost to changes\n",
        seconds_with_work, rate / 1e6, 100 * rate / steady, 100 * useful / steady);
    fmt::print("before and after: heap {:.2f} and {:.2f} MiB, resident {:.1f} and {:.1f} MiB\n",
               in_mebibytes(early.heap_bytes), in_mebibytes(late.heap_bytes), in_mebibytes(early.resident_bytes),
               in_mebibytes(late.resident_bytes));
    return conclude(last) && bad_ == 0 && rate >= kLeastShareOfSteadyRate * steady;
  }

 private:
  void post(const Difficulty& difficulty) {
    ++id_;
    miner_->set_template({id_, id_, pre_hash_of(id_), difficulty});
  }

  double steady_rate(Duration time) {
    post(unsolvable());
    std::this_thread::sleep_for(300ms);
    const Snapshot first = miner_->snapshot();
    const std::clock_t cpu = std::clock();
    std::this_thread::sleep_for(time);
    const double cpu_share = static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC / in_seconds(time);
    const Snapshot last = miner_->snapshot();
    double rate = 0;
    for (std::size_t i = 0; i < last.devices.size(); ++i) {
      const DeviceStatus &from = first.devices.at(i), &to = last.devices[i];
      rate +=
          static_cast<double>(to.hashes - from.hashes) / in_seconds(to.counted_at.value() - from.counted_at.value());
    }
    fmt::print("steady: {:.2f} MH/s, on {:.2f}% of a core\n", rate / 1e6, 100 * cpu_share);
    return rate;
  }

  /// Gives the time for which the miner had a template and no seal of it. It ends with the miner paused and at rest.
  Duration churn(Duration length, const Difficulty& difficulty) {
    Duration with_work{};
    for (const Instant end = Clock::now() + length; Clock::now() < end;) {
      Instant from = Clock::now();
      for (u64 burst = dice_.one_in(10) ? dice_.below(100) : 0; burst > 0; --burst) post(difficulty);
      post(difficulty);
      const Instant replaced = from + std::chrono::milliseconds(dice_.below(1000));
      std::optional<Find> find;
      while ((find = inbox_.take_seal(replaced))) {
        if (!is_valid(*find)) ++bad_;
        const bool live = find->job->id == id_;
        const bool refused = !live || dice_.one_in(4);
        if (live) with_work += find->found_at - std::exchange(from, Clock::now());
        miner_->report({find->seal, refused ? Fate::kRefused : Fate::kFinal});
        if (!refused) break;
      }
      if (dice_.one_in(10))
        save_config(config_, fmt::format(R"("enabled": true, "log_interval_seconds": {})", ++reloads_));
      if (!find) with_work += Clock::now() - from;
      if (dice_.one_in(10)) pause(std::chrono::milliseconds(dice_.below(300)));
    }
    pause(100ms);
    return with_work;
  }

  void pause(Duration time) {
    miner_->pause(PauseReason::kSyncing);
    ++pauses_;
    std::this_thread::sleep_for(time);
  }

  /// Gives whether no device had a fault.
  bool conclude(const Snapshot& snapshot) {
    bool sound = true;
    fmt::print("first hash {:.1f} ms after create, {:.1f} ms of that in the driver's start\n",
               in_milliseconds(snapshot.first_hash_after.value()), in_milliseconds(snapshot.driver_start.value()));
    for (const DeviceStatus& device : snapshot.devices) {
      fmt::print("{}, {} {}: {} faults, {} shares, {} wrong\n", device.name, device.kernel, device.shape, device.faults,
                 device.shares_checked, device.shares_wrong);
      print_histogram("template to first hash", device.switch_delay);
      print_histogram("host's time on a batch", device.host_time);
      print_histogram("device's time on a batch", device.device_time);
      sound = sound && device.faults == 0;
    }
    print_histogram("batch's end to seal callback", snapshot.seal_delay);
    const Instant stopping = Clock::now();
    miner_.reset();
    fmt::print("stopped in {:.0f} ms\n", in_milliseconds(Clock::now() - stopping));
    if (!sound) fmt::print(stderr, "{}", inbox_.log());
    return sound;
  }

  std::filesystem::path config_;
  Inbox inbox_;
  std::optional<Miner> miner_;
  Dice dice_;
  u64 id_ = 0, pauses_ = 0, reloads_ = 0, bad_ = 0;
};

}  // namespace

bool soak_for_real(std::chrono::seconds length, const std::string& overrides, const std::filesystem::path& folder) {
  return RealSoak(overrides, folder).run(length);
}

}  // namespace quarry::test
