#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/fail.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

// Runs a system call again when a signal interrupts it, and turns a failure into an Error.
template <class SystemCall>
auto checked(std::string_view action, const fs::path& path, SystemCall call) {
  for (;;) {
    if (const auto result = call(); result >= 0) return result;
    const int code = errno;
    if (code == EINTR) continue;
    const bool wrong_path = code == ENOENT || code == EISDIR || code == ENOTDIR;
    const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    fail(wrong_path ? ErrorKind::input : ErrorKind::system, "cannot {} {}: {}.{}", action, path.string(),
         std::generic_category().message(code),
         wrong_path ? " Check the path."
         : full     ? " Free some space, then run the same command again."
                    : "");
  }
}

// Where a finished file goes: through a symbolic link, and never over a device or a folder.
fs::path replaceable_target(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return path;
  if (!fs::is_regular_file(path, ignored)) {
    fail(ErrorKind::usage, "cannot write {}: it is not a regular file. Name a file.", path.string());
  }
  return fs::canonical(path);
}

}  // namespace

File::File(const fs::path& path, Mode mode) : path_(path) {
  const int flags = O_CLOEXEC | (mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT | O_APPEND);
  descriptor_ = checked("open", path, [&] { return open(path.c_str(), flags, 0666); });
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

uint64_t File::size() const {
  struct stat status{};
  checked("read", path_, [&] { return fstat(descriptor_, &status); });
  return status.st_size;
}

size_t File::read_some(std::span<char> out) {
  return checked("read", path_, [&] { return read(descriptor_, out.data(), out.size()); });
}

void File::read_at(uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const size_t count = checked("read", path_, [&] { return pread(descriptor_, out.data(), out.size(), offset); });
    if (count == 0) fail(ErrorKind::input, "{} ends early, at byte {}. Was it cut off?", path_.string(), offset);
    offset += count;
    out = out.subspan(count);
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(checked("write", path_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
}

void File::truncate(uint64_t size) {
  checked("write", path_, [&] { return ftruncate(descriptor_, size); });
}

void File::sync() {
  checked("write", path_, [&] { return fsync(descriptor_); });
}

AtomicFile::AtomicFile(const fs::path& path)
    : target_(replaceable_target(path)),
      temporary_(target_.parent_path() / fmt::format(".repjudge-{:08x}.partial", std::random_device()())),
      file_(
          checked("write", path, [&] { return open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666); }),
          path) {
  // A private file stays private when it is replaced.
  if (struct stat existing{}; stat(target_.c_str(), &existing) == 0)
    fchmod(file_.descriptor(), existing.st_mode & 0777);
}

AtomicFile::~AtomicFile() { unlink(temporary_.c_str()); }

void AtomicFile::commit() {
  file_.sync();
  checked("write", file_.path(), [&] { return rename(temporary_.c_str(), target_.c_str()); });
}

std::string read_file(const fs::path& path) {
  File file(path);
  std::string content;
  content.reserve(file.size());
  char chunk[1 << 16];
  while (const size_t count = file.read_some(chunk)) content.append(chunk, count);
  return content;
}

void write_file_atomically(const fs::path& path, std::string_view content) {
  AtomicFile atomic(path);
  atomic.file().write(content);
  atomic.commit();
}

}  // namespace repjudge
