#include "model/file_digest.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "base/environment.h"
#include "repjudge/error.h"

namespace repjudge {

void hash_content(const File& file, Hasher& hasher) {
  constexpr uint64_t block_size = 1 << 18;
  std::string block;
  for (uint64_t done = 0, size = file.size(); done < size; done += block.size()) {
    block.resize(std::min(block_size, size - done));
    file.read_at(done, std::as_writable_bytes(std::span(block)));
    hasher.add(block);
  }
}

std::string file_digest(const std::filesystem::path& path) {
  const File file(path);
  const auto compute = [&] {
    Hasher hasher;
    hash_content(file, hasher);
    return hasher.hex();
  };

  // A file changed in the last seconds could change again within the same tick of a coarse file system's clock.
  constexpr off_t worth_remembering = 16 << 20;
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0 || status.st_size < worth_remembering ||
      std::time(nullptr) - status.st_ctim.tv_sec < 3) {
    return compute();
  }
  const std::string identity = fmt::format("{} {} {} {} {}", status.st_dev, status.st_ino, status.st_size,
                                           status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  std::string digest;
  try {
    const auto note = cache_folder("digests") / fingerprint_of({std::filesystem::absolute(path).string(), identity});
    if (std::error_code ignored; std::filesystem::exists(note, ignored)) return read_file(note);
    digest = compute();
    write_file_atomically(note, digest);
  } catch (const Error&) {  // A cache that cannot be written only costs time.
    if (digest.empty()) digest = compute();
  }
  return digest;
}

}  // namespace repjudge
