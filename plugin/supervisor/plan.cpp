#include "plugin/supervisor/plan.hpp"

#include <algorithm>
#include <cctype>

namespace quarry {
namespace {

/// What the settings demand of one device.
struct Demand {
  std::optional<EngineKind> engine;
  std::optional<std::string> kernel;
};

Demand general_demand(const Settings& settings) {
  return {settings.kernel ? engine_of_kernel(*settings.kernel) : settings.engine, settings.kernel};
}

Demand demand_for(const CardSettings& card, const Settings& settings) {
  if (card.kernel) return {engine_of_kernel(*card.kernel), card.kernel};
  const Demand general = general_demand(settings);
  return !card.engine || card.engine == general.engine ? general : Demand{card.engine};
}

std::optional<std::string> forced_cuda_kernel(std::string value) {
  for (char& letter : value) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (value.empty()) return std::nullopt;
  if (value == "unrolled") return "cuda";
  for (const std::string& kernel : {value, "cuda-" + value}) {
    if (engine_of_kernel(kernel) == EngineKind::kCuda) return kernel;
  }
  throw ConfigError(fmt::format(R"(MINER_CUDA_KERNEL is "{}"; use "loop", "unrolled" or a CUDA kernel's id)", value));
}

void append(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

std::string kernels_of(const DeviceInfo& view) {
  std::set<std::string> kernels;
  for (const Variant& variant : view.variants) kernels.insert(variant.kernel);
  std::string list;
  for (const std::string& kernel : kernels) append(list, ", ", kernel);
  return list;
}

bool answers_to(const Card& card, const CardName& name) {
  if (const auto* index = std::get_if<u32>(&name)) return card.index == *index;
  return std::ranges::any_of(card.views, [&](const DeviceInfo& view) {
    return (view.pci && name == CardName(*view.pci)) || (view.uuid && name == CardName(*view.uuid));
  });
}

std::string spelling(const CardName& name) {
  using std::to_string;
  return std::visit([](const auto& value) { return to_string(value); }, name);
}

class Planner {
 public:
  Planner(const Settings& settings, const Listings& listings, const Environment& environment)
      : settings_(settings),
        listings_(listings),
        cards_(distinct_cards(listings)),
        cpus_(environment.cpus),
        cuda_kernel_(forced_cuda_kernel(environment.cuda_kernel)) {}

  Plan plan() && {
    const Demand demand = general_demand(settings_);
    place_named_cards();
    if (settings_.devices.empty() && demand.engine != EngineKind::kCpu) place_all_cards(demand);

    const bool asked_for = demand.engine == EngineKind::kCpu || settings_.cpu.enabled == true;
    if (asked_for || (plan_.placements.empty() && settings_.cpu.enabled != false)) {
      if (!asked_for) note(LogLevel::kWarning, "no GPU can mine, so the CPU does: " + why_no_card(std::nullopt));
      place_processor(demand.engine == EngineKind::kCpu && !settings_.cpu.kernel ? demand.kernel
                                                                                 : settings_.cpu.kernel);
    }
    if (plan_.placements.empty()) throw PlanError("no GPU can mine, and the CPU is off: " + why_no_card(std::nullopt));
    return std::move(plan_);
  }

 private:
  /// The ways to drive a card, and why there are no others.
  struct Routes {
    std::vector<DeviceInfo> usable;
    std::string obstacles;
  };

  Routes routes_for(const Card& card, const Demand& demand) const {
    Routes routes;
    for (const DeviceInfo& view : card.views) {
      if (demand.engine && demand.engine != view.engine) continue;
      const auto& kernel = view.engine == EngineKind::kCuda && cuda_kernel_ ? cuda_kernel_ : demand.kernel;
      DeviceInfo route = view;
      std::erase_if(route.variants, [&](const Variant& variant) { return kernel && variant.kernel != kernel; });
      if (!route.variants.empty()) {
        routes.usable.push_back(std::move(route));
      } else if (view.variants.empty()) {
        append(routes.obstacles, "; ", fmt::format("{}: {}", to_string(view.engine), view.why_unusable));
      } else {
        append(routes.obstacles, "; ", fmt::format("it cannot run {}, only {}", *kernel, kernels_of(view)));
      }
    }
    const EngineKind first_choice = demand.engine.value_or(EngineKind::kCuda);
    if (std::ranges::count(card.views, first_choice, &DeviceInfo::engine) == 0) {
      append(routes.obstacles, "; ", fmt::format("{}: {}", to_string(first_choice), why_unseen(first_choice)));
    }
    return routes;
  }

  std::string why_unseen(EngineKind engine) const {
    const auto listing = listings_.find(engine);
    const bool explained = listing != listings_.end() && !listing->second.why_none.empty();
    return explained ? listing->second.why_none : "its driver does not list this card";
  }

  std::string why_no_card(std::optional<EngineKind> only) const {
    std::string why = passed_over_;
    for (const auto& [engine, listing] : listings_) {
      if (engine == EngineKind::kCpu || only.value_or(engine) != engine || !listing.devices.empty()) continue;
      if (why.find(listing.why_none) == std::string::npos) {
        append(why, "; ", fmt::format("{}: {}", to_string(engine), listing.why_none));
      }
    }
    return why;
  }

  std::string cards_present() const {
    std::string list;
    for (const Card& card : cards_) {
      if (!card.index) continue;
      append(list, "; ", fmt::format("{}: {}", *card.index, card.info().name));
      if (card.pci()) list += ", " + to_string(*card.pci());
      if (card.uuid()) list += ", " + to_string(*card.uuid());
    }
    return list.empty() ? "there is no card (" + why_no_card(std::nullopt) + ")" : "the cards present are " + list;
  }

  void place_named_cards() {
    for (const CardSettings& named : settings_.devices) {
      const Demand demand = demand_for(named, settings_);
      if (demand.engine == EngineKind::kCpu) continue;
      const auto card = std::ranges::find_if(cards_, [&](const Card& each) { return answers_to(each, named.card); });
      if (card == cards_.end()) {
        throw PlanError(
            fmt::format("devices names card {}, which is absent: {}", spelling(named.card), cards_present()));
      }
      if (std::ranges::count(plan_.placements, card->index, &Placement::index) != 0) {
        throw PlanError(fmt::format("devices names {} twice", card->label()));
      }
      Routes routes = routes_for(*card, demand);
      if (routes.usable.empty()) throw PlanError(fmt::format("{} cannot mine: {}", card->label(), routes.obstacles));
      place(*card, std::move(routes));
    }
  }

  void place_all_cards(const Demand& demand) {
    // Only the best class of device that works is used, and a software renderer only where Vulkan is demanded.
    DeviceClass used = demand.engine == EngineKind::kVulkan ? DeviceClass::kSoftware : DeviceClass::kIntegrated;
    for (const Card& card : cards_) {
      if (card.index && !routes_for(card, demand).usable.empty()) used = std::min(used, card.info().device_class);
    }
    for (const Card& card : cards_) {
      if (!card.index) continue;
      Routes routes = routes_for(card, demand);
      if (card.info().device_class > used) {
        const bool software = card.info().device_class == DeviceClass::kSoftware;
        pass_over(card, LogLevel::kInfo, software ? "it is a software renderer" : "a discrete card is mining");
      } else if (routes.usable.empty()) {
        pass_over(card, LogLevel::kWarning, routes.obstacles);
      } else {
        place(card, std::move(routes));
      }
    }
    if (demand.engine && plan_.placements.empty()) {
      throw PlanError(fmt::format("the config asks for {}, and no card can mine with it: {}",
                                  demand.kernel.value_or(std::string(to_string(*demand.engine))),
                                  why_no_card(demand.engine)));
    }
  }

  void place_processor(const std::optional<std::string>& kernel) {
    if (cards_.empty() || cards_.back().index) throw PlanError("the CPU cannot mine: " + why_unseen(EngineKind::kCpu));
    const Card& processor = cards_.back();
    Routes routes = routes_for(processor, {EngineKind::kCpu, kernel});
    if (routes.usable.empty()) throw PlanError(fmt::format("{} cannot mine: {}", processor.label(), routes.obstacles));
    const u32 threads = settings_.cpu.threads.value_or(std::max<u32>(cpus_, 2) - 1);
    note(threads > cpus_ ? LogLevel::kWarning : LogLevel::kInfo,
         fmt::format("{}: using {} thread{}, on {} available core{}", processor.label(), threads,
                     threads == 1 ? "" : "s", cpus_, cpus_ == 1 ? "" : "s"));
    plan_.placements.push_back({.label = processor.label(), .routes = std::move(routes.usable), .threads = threads});
  }

  void place(const Card& card, Routes routes) {
    const DeviceInfo& route = routes.usable.front();
    std::string line = fmt::format("{}: using {} ({})", card.label(), to_string(route.engine), route.driver);
    const bool fallen_back = route.engine != EngineKind::kCuda && !routes.obstacles.empty();
    if (fallen_back) line += ", because of " + routes.obstacles;
    if (route.engine == EngineKind::kCuda && cuda_kernel_) line += "; MINER_CUDA_KERNEL pins " + *cuda_kernel_;
    // Only NVIDIA's cards lose anything by it.
    note(fallen_back && card.is_nvidia() ? LogLevel::kWarning : LogLevel::kInfo, line);
    plan_.placements.push_back({card.index, card.label(), card.pci(), card.uuid(), std::move(routes.usable)});
  }

  void pass_over(const Card& card, LogLevel level, std::string_view why) {
    const std::string line = fmt::format("{} is skipped: {}", card.label(), why);
    note(level, line);
    append(passed_over_, "; ", line);
  }

  void note(LogLevel level, const std::string& line) { plan_.notes.emplace_back(level, line); }

  const Settings& settings_;
  const Listings& listings_;
  std::vector<Card> cards_;
  u32 cpus_;
  std::optional<std::string> cuda_kernel_;
  std::string passed_over_;
  Plan plan_;
};

}  // namespace

std::set<EngineKind> engines_needed(const Settings& settings) {
  std::set<EngineKind> needed = {EngineKind::kCpu};
  const auto serve = [&](const Demand& demand, bool by_index) {
    if (demand.engine == EngineKind::kCpu) return;
    if (demand.engine && !by_index) {
      needed.insert(*demand.engine);
    } else {
      needed.insert({EngineKind::kCuda, EngineKind::kVulkan});
    }
  };
  if (settings.devices.empty()) serve(general_demand(settings), false);
  // An index is a place in the list of all cards.
  for (const CardSettings& card : settings.devices)
    serve(demand_for(card, settings), std::holds_alternative<u32>(card.card));
  return needed;
}

Plan make_plan(const Settings& settings, const Listings& listings, const Environment& environment) {
  return Planner(settings, listings, environment).plan();
}

}  // namespace quarry
