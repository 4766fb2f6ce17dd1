// A CUDA context of Quarry's own, and the memory in it.
#pragma once

#include <cstddef>
#include <new>
#include <span>

#include "plugin/engines/cuda/driver.hpp"

namespace quarry::cuda {

/// An object in pinned host memory, which the card reads and writes in place.
template <class T>
struct Mapped {
  T* on_host = nullptr;
  T* on_card = nullptr;
};

/// Not the card's primary context, whose flags and lifetime belong to a host that uses CUDA itself.
/// It owns every stream, event, module and allocation that is made in it: the driver frees them all with it.
class Context {
 public:
  /// Makes a context current for a scope, and then gives the thread back the one it had.
  class Current {
   public:
    explicit Current(const Context& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const Driver& driver_;
  };

  Context(const Driver& driver, const Card& card);
  /// Waits for the work that is queued.
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// The card's address of a copy of `bytes`, aligned to 256 and ready for any stream. The context must be current.
  void* upload(std::span<const std::byte> bytes);

  /// A zeroed T. The context must be current.
  template <class T>
  Mapped<T> map() {
    const Mapped<void> memory = map_bytes(sizeof(T));
    return {new (memory.on_host) T{}, static_cast<T*>(memory.on_card)};
  }

 private:
  Mapped<void> map_bytes(std::size_t size);

  const Driver& driver_;
  CUcontext handle_ = nullptr;
};

}  // namespace quarry::cuda
