// The `devices` tool: each card once, with the engines that can drive it and why any cannot.
#include <algorithm>

#include "plugin/tools/session.hpp"

namespace quarry {
namespace {

std::string_view name_of(DeviceClass device_class) {
  constexpr std::array<std::string_view, 4> kNames = {"discrete", "integrated", "software", "processor"};
  return kNames.at(static_cast<std::size_t>(device_class));
}

template <class Value>
std::optional<std::string> text_of(const std::optional<Value>& value) {
  return value ? std::optional<std::string>(to_string(*value)) : std::nullopt;
}

void write_view(JsonWriter& json, const DeviceInfo& view) {
  json.object([&] {
    json.field("engine", to_string(view.engine));
    json.field("driver", view.driver);
    json.field("usable", !view.variants.empty());
    json.field("why", view.variants.empty() ? std::optional(view.why_unusable) : std::nullopt);
    json.key("kernels").array([&] {
      std::set<std::string> listed;
      for (const Variant& variant : view.variants) {
        if (listed.insert(variant.kernel).second) json.value(variant.kernel);
      }
    });
  });
}

void write_card(JsonWriter& json, const Card& card, const Plan& automatic, Sensors& sensors) {
  const auto placed = std::ranges::find(automatic.placements, card.index, &Placement::index);
  json.object([&] {
    json.field("index", card.index);
    json.field("name", card.info().name);
    json.field("class", name_of(card.info().device_class));
    json.field("pci", text_of(card.pci()));
    json.field("uuid", text_of(card.uuid()));
    json.field("auto", text_of(placed == automatic.placements.end() ? std::nullopt
                                                                    : std::optional(placed->routes.front().engine)));
    json.field("other_processes", card.pci() ? sensors.other_processes(*card.pci(), false) : std::nullopt);
    json.key("engines").array([&] {
      for (const DeviceInfo& view : card.views) write_view(json, view);
    });
  });
}

}  // namespace

void list_devices(const ToolSession& session) {
  const Settings defaults;
  const Listings listings = Survey(session.environment, engines_needed(defaults)).wait();
  const Plan automatic = make_plan(defaults, listings, session.environment);
  session.result("devices", [&](JsonWriter& json) {
    json.key("devices").array([&] {
      for (const Card& card : distinct_cards(listings)) write_card(json, card, automatic, *session.environment.sensors);
    });
    json.key("unavailable").array([&] {
      for (const auto& entry : listings) {
        if (!entry.second.devices.empty()) continue;
        json.object([&] {
          json.field("engine", to_string(entry.first));
          json.field("why", entry.second.why_none);
        });
      }
    });
  });
}

}  // namespace quarry
