// What the stand-in's entry points share.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "tests/vulkan/stand_in/stand_in.hpp"

namespace quarry::test::vulkan {

struct World;

/// A VkPhysicalDevice points to one. Only `card.fault` and `counters` change, under the world's mutex.
struct CardState {
  World& world;
  Card card;
  Counters counters;

  Fault fault() const;
  /// Blocks while the card has this fault.
  void hang_on(Fault hang);
  void count(std::uint64_t Counters::*counter, std::uint64_t amount = 1);
};

/// An installed machine. None is ever freed, since a thread that was given up on may still be in it.
struct World {
  static World& current();

  Machine machine;
  std::deque<CardState> cards;
  std::atomic<std::uint64_t> calls = 0;
  std::mutex mutex;
  std::condition_variable changed;
  bool replaced = false;
  World* older = nullptr;
};

/// What a handle points to.
struct Object {
  static std::atomic<std::size_t> live;
  Object() { ++live; }
  virtual ~Object() { --live; }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
};

template <class Type, class Handle>
Type& as(Handle handle) {
  return *reinterpret_cast<Type*>(handle);
}

using EntryPoints = std::map<std::string_view, PFN_vkVoidFunction>;

/// Adds an entry point. The rest of the arguments are a function, or a lambda that captures nothing, of its type.
#define QUARRY_ENTRY(name, ...) \
  points["vk" #name] = reinterpret_cast<PFN_vkVoidFunction>(static_cast<PFN_vk##name>(__VA_ARGS__))

/// For logical devices and their children.
void add_device_functions(EntryPoints& points);

}  // namespace quarry::test::vulkan
