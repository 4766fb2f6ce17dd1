#include "plugin/mining/tuning_cache.hpp"

#include <fcntl.h>
#include <link.h>
#include <openssl/sha.h>

#include <cerrno>
#include <cstring>

#include "kernels/hex.hpp"
#include "plugin/mining/tuner.hpp"
#include "plugin/support/descriptor.hpp"
#include "plugin/support/json_writer.hpp"
#include "plugin/support/small_file.hpp"

namespace quarry {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::size_t kLongestEntry = 16384;

/// The GNU build id in a segment of notes, in hex. Empty if it has none.
std::string find_build_id(const u8* notes, const Elf64_Phdr& segment) {
  const auto padded = [&](std::size_t size) { return (size + segment.p_align - 1) & ~(segment.p_align - 1); };
  for (std::size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment.p_memsz;) {
    Elf64_Nhdr note;
    std::memcpy(&note, notes + at, sizeof note);
    const std::size_t contents = padded(at + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return to_hex({notes + contents, note.n_descsz});
    at = padded(contents + note.n_descsz);
  }
  return {};
}

std::string card_identity(const DeviceInfo& device) {
  return device.name + " " + (device.uuid ? to_string(*device.uuid) : device.pci ? to_string(*device.pci) : "");
}

std::string file_name(const DeviceInfo& device) {
  std::string key = card_identity(device);
  for (const Variant& variant : device.variants) key += "\n" + to_string(variant);
  std::array<u8, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const u8*>(key.data()), key.size(), digest.data());
  return std::string(to_string(device.engine)) + "-" + to_hex(std::span(digest).first<8>()) + ".json";
}

/// By rename, so that a reader sees all of the text or none of it.
void replace_file(const std::filesystem::path& path, std::string_view text) {
  std::filesystem::create_directories(path.parent_path());
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  errno = ENOSPC;  // What a short write means.
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    throw std::system_error(cause, std::generic_category(), path);
  }
}

}  // namespace

std::string build_id() {
  std::string id = QUARRY_VERSION;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* out) {
        const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
        const auto start = [&](const Elf64_Phdr& segment) {
          return reinterpret_cast<const u8*>(object->dlpi_addr + segment.p_vaddr);
        };
        const auto holds_this_code = [&](const Elf64_Phdr& segment) {
          const auto offset = reinterpret_cast<Elf64_Addr>(&build_id) - object->dlpi_addr - segment.p_vaddr;
          return segment.p_type == PT_LOAD && offset < segment.p_memsz;
        };
        if (std::ranges::none_of(segments, holds_this_code)) return 0;
        for (const Elf64_Phdr& segment : segments) {
          const std::string hash = segment.p_type == PT_NOTE ? find_build_id(start(segment), segment) : "";
          if (!hash.empty()) *static_cast<std::string*>(out) += "+" + hash;
        }
        return 1;
      },
      &id);
  return id;
}

TuningCache::TuningCache(const std::filesystem::path& data_folder, std::string build)
    : folder_(data_folder.empty() ? "" : data_folder / "tuning"), build_(std::move(build)) {}

std::optional<std::size_t> TuningCache::recall(const DeviceInfo& device) {
  const std::string name = file_name(device);
  std::optional<std::string> text;
  {
    const std::lock_guard lock(mutex_);
    if (entries_.contains(name)) text = entries_.at(name);
  }
  if (!text && !folder_.empty()) text = read_small_file(folder_ / name, kLongestEntry);
  // Only a file that this build would itself write is of any use, so comparing takes the place of parsing.
  for (std::size_t winner = 0; text && winner < device.variants.size(); ++winner) {
    if (*text == entry(device, winner)) return winner;
  }
  return std::nullopt;
}

void TuningCache::store(const DeviceInfo& device, std::size_t winner) {
  const std::string name = file_name(device);
  const std::string text = entry(device, winner);
  {
    const std::lock_guard lock(mutex_);
    entries_[name] = text;
  }
  if (!folder_.empty()) replace_file(folder_ / name, text);
}

std::string TuningCache::entry(const DeviceInfo& device, std::size_t winner) const {
  JsonWriter json;
  json.object([&] {
    json.field("version", kFormatVersion);
    json.field("card", card_identity(device));
    json.field("driver", device.driver);
    json.field("build", build_);
    json.field("kernel", device.variants.at(winner).kernel);
    json.field("shape", device.variants.at(winner).shape);
  });
  return json.str() + "\n";
}

}  // namespace quarry
