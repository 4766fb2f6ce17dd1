#include "node_glue/loader/loader.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <uv.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <fstream>
#include <memory>

#include "kernels/hex.hpp"

namespace quarry::host {
namespace {

namespace fs = std::filesystem;

/// A package without the development files has only the second.
constexpr std::array<const char*, 2> kNames = {"libquarry.so", "libquarry.so.1"};

/// The table as it was first released. A later one is longer.
constexpr std::size_t kShortestTable = offsetof(quarry_api, run_tool) + sizeof(quarry_api::run_tool);

/// An attempt to open a library, which is undone unless it is kept.
class Library {
 public:
  explicit Library(const fs::path& path) : open_(uv_dlopen(path.c_str(), &library_) == 0) {}
  ~Library() { uv_dlclose(&library_); }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  bool is_open() const { return open_; }
  std::string error() const { return uv_dlerror(&library_); }
  void keep() { library_.handle = nullptr; }

  void* find(const char* symbol) {
    void* address = nullptr;
    return uv_dlsym(&library_, symbol, &address) == 0 ? address : nullptr;
  }

 private:
  uv_lib_t library_{};
  bool open_;
};

[[noreturn]] void refuse(const fs::path& path, std::string_view why) {
  throw LoadError(fmt::format("the plugin {} {}", path.string(), why));
}

/// The dynamic loader maps a file that was cut short without complaint, and the process then dies of SIGBUS.
void check_whole(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "cannot be read: " + std::generic_category().message(errno));
  Elf64_Ehdr header{};
  if (!file.read(reinterpret_cast<char*>(&header), sizeof header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    refuse(path, "is not a shared library");
  }
  const bool ours = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_X86_64;
  if (!ours) refuse(path, "was built for a processor other than x86-64");
  if (header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize > fs::file_size(path)) {
    refuse(path, "is cut short; copy or build it again");
  }
}

std::string sha256_of(const fs::path& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool good = context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1;
  std::ifstream file(path, std::ios::binary);
  for (std::array<char, 1 << 16> block{}; good && file;) {
    file.read(block.data(), block.size());
    good = EVP_DigestUpdate(context.get(), block.data(), file.gcount()) == 1;
  }
  std::array<u8, 32> digest{};
  if (!good || !file.eof() || EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1) {
    refuse(path, "cannot be read and hashed, to check plugin_sha256");
  }
  return to_hex(digest);
}

Plugin bind(Library& library, fs::path path) {
  if (!library.is_open()) {
    // The loader's text starts with the name of the file that it could not use.
    const std::string error = library.error();
    const bool about_another = !error.starts_with(path.string() + ":") || error.find("undefined symbol") != error.npos;
    refuse(path, about_another ? fmt::format("lacks a dependency ({}); `ldd` lists what it needs", error)
                               : fmt::format("cannot be loaded ({})", error));
  }
  void* entry_point = library.find(QUARRY_ENTRY_POINT);
  if (entry_point == nullptr) refuse(path, "has no symbol " QUARRY_ENTRY_POINT ", so it is not Quarry's library");
  if (Dl_info found{}; path.is_relative() && dladdr(entry_point, &found) != 0) path = found.dli_fname;

  library.keep();
  const quarry_api* api = reinterpret_cast<quarry_get_api_function>(entry_point)();
  if (api == nullptr) refuse(path, "gave no table of functions");
  if (api->abi_version != QUARRY_ABI_VERSION) {
    refuse(path, fmt::format("has ABI version {}, and this program needs version {}; take both from one release",
                             api->abi_version, QUARRY_ABI_VERSION));
  }
  if (api->size < kShortestTable) refuse(path, "gave a table of functions that is too short for its ABI version");
  return {std::move(path), api};
}

Plugin load_file(const fs::path& path, const std::optional<std::string>& sha256) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) refuse(path, "does not exist; correct or remove mining.plugin");
  if (error) refuse(path, "cannot be read: " + error.message());
  if (!fs::is_regular_file(status)) refuse(path, "is not a file; mining.plugin names the library, not its folder");
  if (const std::string actual = sha256 ? sha256_of(path) : ""; sha256 && actual != *sha256) {
    refuse(path, fmt::format("has SHA-256 {}, but mining.plugin_sha256 is {}; it was not loaded", actual, *sha256));
  }
  check_whole(path);
  Library library(path);
  return bind(library, path);
}

/// LD_LIBRARY_PATH and the built-in folders, in the dynamic loader's order. Its cache cannot be listed.
std::vector<fs::path> system_folders() {
  const std::unique_ptr<void, int (*)(void*)> self(dlopen(nullptr, RTLD_LAZY), dlclose);
  Dl_serinfo size{};
  if (!self || dlinfo(self.get(), RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  if (dlinfo(self.get(), RTLD_DI_SERINFO, storage.data()) != 0) return {};

  std::vector<fs::path> folders;
  const Dl_serpath* entry = storage.front().dls_serpath;
  for (unsigned i = 0; i < size.dls_cnt; ++i, ++entry) {
    if (entry->dls_name[0] == '/') folders.emplace_back(entry->dls_name);
  }
  return folders;
}

}  // namespace

Plugin load_plugin(const Settings& settings, const fs::path& program) {
  if (settings.plugin) return load_file(*settings.plugin, settings.plugin_sha256);

  std::vector<fs::path> folders = system_folders();
  std::error_code error;
  if (const fs::path real = fs::canonical(program, error); !error) {
    folders.insert(folders.begin(), real.parent_path().parent_path() / "lib");
  }
  std::string searched;
  for (const fs::path& folder : folders) {
    for (const char* name : kNames) {
      if (fs::exists(folder / name, error)) return load_file(folder / name, settings.plugin_sha256);
    }
    searched += fmt::format("\n  {}", folder.string());
  }

  // The cache gives up a library only by loading it, which is too late to check its hash.
  if (settings.plugin_sha256) {
    searched += "\n  (not ldconfig's cache, since mining.plugin_sha256 is set)";
  } else {
    for (const char* name : kNames) {
      Library library(name);
      if (library.is_open() || !library.error().starts_with(fmt::format("{}: ", name))) return bind(library, name);
    }
    searched += "\n  ldconfig's cache";
  }
  throw LoadError(fmt::format("cannot find {}; install it, or give its path as mining.plugin. Looked in:{}",
                              kNames.front(), searched));
}

}  // namespace quarry::host
