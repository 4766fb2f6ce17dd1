// Drivers are opened at run time, so that one build loads on every machine.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace quarry {

/// A library or symbol that is not there. The text is the dynamic loader's.
class LibraryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A library from the system's search path. It stays mapped for good, since a driver's threads outlive its users: so
/// functions found in it stay valid after this object is gone.
class SharedLibrary {
 public:
  /// Throws LibraryError.
  explicit SharedLibrary(const char* soname)
      : soname_(soname), handle_(dlopen(soname, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) {
    if (handle_ != nullptr) return;
    const char* why = dlerror();
    throw LibraryError(why != nullptr ? why : "cannot load " + soname_);
  }
  ~SharedLibrary() { dlclose(handle_); }
  SharedLibrary(const SharedLibrary&) = delete;
  SharedLibrary& operator=(const SharedLibrary&) = delete;

  /// Null if the library lacks the function. `Pointer` is a function pointer type.
  template <class Pointer>
  Pointer find(const char* symbol) const {
    return reinterpret_cast<Pointer>(dlsym(handle_, symbol));
  }

  /// Throws LibraryError if the library lacks the function.
  template <class Pointer>
  Pointer require(const char* symbol) const {
    const auto function = find<Pointer>(symbol);
    if (function == nullptr) throw LibraryError(soname_ + " has no " + symbol);
    return function;
  }

 private:
  std::string soname_;
  void* handle_;
};

}  // namespace quarry
