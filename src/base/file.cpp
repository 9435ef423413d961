#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/fail.h"
#include "base/hash.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

// Each live writer of one path holds a lock on its own numbered partial file. Looking at the first few numbers finds
// those of killed writers without listing a folder that may be huge.
constexpr int kSweptSlots = 8;

[[noreturn]] void fail_with_errno(std::string_view action, const fs::path& path) {
  const int code = errno;
  const bool wrong_path = code == ENOENT || code == EISDIR || code == ENOTDIR;
  const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  fail(wrong_path ? ErrorKind::input : ErrorKind::system, "cannot {} {}: {}.{}", action, path.string(),
       std::generic_category().message(code),
       wrong_path ? " Check the path."
       : full     ? " Free some space, then run the same command again."
                  : "");
}

// Runs a system call again when a signal interrupts it, and turns a failure into an Error.
template <class SystemCall>
auto checked(std::string_view action, const fs::path& path, SystemCall call) {
  for (;;) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) fail_with_errno(action, path);
  }
}

// Some network file systems have no locks; there every caller gets one.
bool try_lock(const File& file) { return flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

// Whether `path` still leads to this open file.
bool is_named(const File& file, const fs::path& path) {
  struct stat opened{}, named{};
  return fstat(file.descriptor(), &opened) == 0 && lstat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

fs::path partial_path(const fs::path& target, int slot) {
  return hidden_companion(target, fmt::format("{}.partial", slot));
}

void remove_if_abandoned(const fs::path& path) {
  const File file(open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), path);
  if (file.descriptor() >= 0 && try_lock(file) && is_named(file, path)) unlink(path.c_str());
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

void File::write_at(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t count =
        checked("write", path_, [&] { return pwrite(descriptor_, bytes.data(), bytes.size(), offset); });
    offset += count;
    bytes.remove_prefix(count);
  }
}

void File::truncate(uint64_t size) {
  checked("write", path_, [&] { return ftruncate(descriptor_, size); });
}

void File::sync() {
  checked("write", path_, [&] { return fsync(descriptor_); });
}

fs::path hidden_companion(const fs::path& path, std::string_view extension) {
  const std::string name = fingerprint_of({path.filename().string()}).substr(0, 16);
  return path.parent_path() / fmt::format(".repjudge-{}.{}", name, extension);
}

std::optional<File> open_locked(const fs::path& path) {
  constexpr int kFlags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
  for (;;) {
    File file(checked("write", path, [&] { return open(path.c_str(), kFlags, 0600); }), path);
    if (!try_lock(file)) return std::nullopt;
    if (is_named(file, path)) return file;
  }
}

AtomicFile::AtomicFile(const fs::path& path) : target_(replaceable_target(path)), file_(-1, path) {
  for (int slot = 0; slot < kSweptSlots; ++slot) remove_if_abandoned(partial_path(target_, slot));
  for (int slot = 0; !is_named(file_, temporary_); ++slot) {
    temporary_ = partial_path(target_, slot);
    const int descriptor = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail_with_errno("write", path);
    if (File created(descriptor, path); try_lock(created)) file_ = std::move(created);
  }
  // A private file stays private when it is replaced.
  if (struct stat existing{}; stat(target_.c_str(), &existing) == 0) {
    fchmod(file_.descriptor(), existing.st_mode & 0777);
  }
}

AtomicFile::~AtomicFile() {
  if (is_named(file_, temporary_)) unlink(temporary_.c_str());
}

void AtomicFile::commit() {
  file_.sync();
  if (!is_named(file_, temporary_)) {
    fail(ErrorKind::system, "cannot write {}: its partial file was removed. Run the same command again.",
         file_.path().string());
  }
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

std::string read_range(const File& file, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  file.read_at(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void write_file_atomically(const fs::path& path, std::string_view content) {
  AtomicFile atomic(path);
  atomic.file().write(content);
  atomic.commit();
}

}  // namespace repjudge
