#include "plugin/supervisor/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace quarry {
namespace {

Listing ask(Engine& engine) {
  try {
    Listing listing{engine.devices()};
    if (listing.devices.empty()) listing.why_none = "its driver lists no device";
    return listing;
  } catch (const std::exception& error) {
    return {{}, error.what()};
  }
}

bool same_card(const DeviceInfo& a, const DeviceInfo& b) {
  // CUDA lists nothing twice, and its MIG instances share an address. Vulkan lists a card once for each driver.
  if (a.engine == EngineKind::kCuda && b.engine == EngineKind::kCuda) return false;
  if (a.pci && b.pci) return a.pci == b.pci;
  // One driver may give two like cards the same UUID.
  if (a.engine == b.engine && a.driver == b.driver) return false;
  return a.uuid && a.uuid == b.uuid && *a.uuid != Uuid{};
}

template <class Value>
std::optional<Value> first_known(const std::vector<DeviceInfo>& views, std::optional<Value> DeviceInfo::*field) {
  const auto view = std::ranges::find_if(views, [&](const DeviceInfo& each) { return (each.*field).has_value(); });
  return view == views.end() ? std::nullopt : (*view).*field;
}

}  // namespace

Survey::Question::Question(EngineKind asked, const std::shared_ptr<Engine>& engine)
    : kind(asked), thread("quarry-survey", [engine, out = answer] { *out = ask(*engine); }) {}

Survey::Survey(const Environment& environment, const std::set<EngineKind>& wanted, const Listings& known)
    : now_(environment.now), tick_(environment.tick), deadline_(now_() + kPatience), listings_(known) {
  for (const EngineKind kind : wanted) {
    if (listings_[kind].devices.empty()) questions_.emplace_back(kind, environment.engines.at(kind));
  }
}

std::optional<Listings> Survey::poll() {
  const bool all_answered = std::ranges::all_of(questions_, [](const Question& each) { return each.thread.ended(); });
  if (!all_answered && now_() < deadline_) return std::nullopt;
  for (const Question& question : questions_) {
    listings_[question.kind] = question.thread.ended()
                                   ? std::move(*question.answer)
                                   : Listing{{}, fmt::format("its driver hung for {} s", kPatience.count())};
  }
  questions_.clear();
  return std::move(listings_);
}

Listings Survey::wait() {
  for (;;) {
    for (const Question& question : questions_) question.thread.wait_until(Clock::now() + tick_);
    if (auto listings = poll()) return std::move(*listings);
  }
}

std::optional<PciAddress> Card::pci() const { return first_known(views, &DeviceInfo::pci); }

std::optional<Uuid> Card::uuid() const { return first_known(views, &DeviceInfo::uuid); }

std::string Card::label() const {
  return index ? fmt::format("gpu{} ({})", *index, info().name) : fmt::format("cpu ({})", info().name);
}

std::vector<Card> distinct_cards(const Listings& listings) {
  std::vector<Card> cards;
  for (const auto& [kind, listing] : listings) {
    for (const DeviceInfo& view : listing.devices) {
      const auto seen = std::ranges::find_if(cards, [&](const Card& card) { return same_card(card.info(), view); });
      (seen == cards.end() ? cards.emplace_back() : *seen).views.push_back(view);
    }
  }
  std::ranges::stable_sort(
      cards, {}, [](const Card& card) { return std::tuple(!card.is_nvidia(), card.info().device_class, card.pci()); });
  u32 index = 0;
  for (Card& card : cards) {
    if (card.info().engine != EngineKind::kCpu) card.index = index++;
  }
  return cards;
}

}  // namespace quarry
