// Which devices the machine has: each once, however many APIs see it.
#pragma once

#include <list>
#include <set>

#include "plugin/supervisor/environment.hpp"
#include "plugin/support/thread.hpp"

namespace quarry {

/// One engine's answer.
struct Listing {
  std::vector<DeviceInfo> devices;
  std::string why_none;
};

using Listings = std::map<EngineKind, Listing>;

/// Asks engines for their devices, all at once and each on a thread of its own, since a driver's start is slow and may
/// hang.
class Survey {
 public:
  /// Many cards without persistence mode take seconds each.
  static constexpr std::chrono::seconds kPatience{60};

  /// Of the `wanted` engines, those that have devices in `known` are not asked again.
  Survey(const Environment& environment, const std::set<EngineKind>& wanted, const Listings& known = {});

  /// The answers, once every engine has given one or run out of time. Call it no more after that.
  std::optional<Listings> poll();
  Listings wait();

 private:
  struct Question {
    Question(EngineKind asked, const std::shared_ptr<Engine>& engine);
    EngineKind kind;
    std::shared_ptr<Listing> answer = std::make_shared<Listing>();
    Thread thread;
  };

  std::function<Instant()> now_;
  Duration tick_;
  Instant deadline_;
  Listings listings_;
  std::list<Question> questions_;
};

/// A card, or the processor.
struct Card {
  std::optional<u32> index;       ///< Unset for the processor.
  std::vector<DeviceInfo> views;  ///< As each driver sees it, CUDA's first. Never empty.

  const DeviceInfo& info() const { return views.front(); }
  bool is_nvidia() const { return info().engine == EngineKind::kCuda || info().name.starts_with("NVIDIA"); }
  std::optional<PciAddress> pci() const;
  std::optional<Uuid> uuid() const;
  /// Such as "gpu0 (NVIDIA H100)".
  std::string label() const;
};

/// NVIDIA's cards come first, so that they have nvidia-smi's numbers whichever engines were asked. Then come the other
/// discrete cards, integrated ones and software renderers, each in order of PCI address, and last the processor.
std::vector<Card> distinct_cards(const Listings& listings);

}  // namespace quarry
