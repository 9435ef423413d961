#include "model/hub/cache.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <thread>

#include "base/fail.h"
#include "model/file_digest.h"
#include "model/hub/names.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

void require_written(const std::error_code& error, const fs::path& path) {
  if (error)
    fail(ErrorKind::system, "cannot write {}: {}. Set HF_HOME to a folder you can write.", path.string(),
         error.message());
}

fs::path with_parents(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  require_written(error, path);
  return path;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_checksum(const std::string& etag) { return is_sha256(etag) || is_commit(etag); }

bool matches_checksum(const File& content, const std::string& etag) {
  Hasher hasher(is_sha256(etag) ? Hasher::Algorithm::sha256 : Hasher::Algorithm::sha1);
  if (!is_sha256(etag)) hasher.add(fmt::format("blob {}", content.size()) + '\0');
  hash_content(content, hasher);
  return hasher.hex() == etag;
}

}  // namespace

HubCache::HubCache(const fs::path& cache, std::string repository, Observer& observer) : observer_(observer) {
  if (const size_t slash = repository.find('/'); slash != repository.npos) repository.replace(slash, 1, "--");
  root_ = cache / ("models--" + repository);
  locks_ = cache / ".locks" / root_.filename();
}

bool HubCache::holds(const std::string& commit, const std::string& name) const {
  return is_there(snapshot(commit) / name);
}

std::optional<std::string> HubCache::commit_of(const std::string& revision) const {
  const fs::path ref = root_ / "refs" / revision;
  const std::string commit = is_there(ref) ? read_file(ref).substr(0, 40) : "";
  return is_commit(commit) ? std::optional(commit) : std::nullopt;
}

void HubCache::set_commit(const std::string& revision, const std::string& commit) {
  if (commit_of(revision) != commit) write_file_atomically(with_parents(root_ / "refs" / revision), commit);
}

File HubCache::lock(const RemoteFile& file) {
  const fs::path path = with_parents(locks_ / (file.etag + ".lock"));
  for (bool told = false;; told = true) {
    File lock(path, File::Mode::append);
    if (flock(lock.descriptor(), LOCK_EX | LOCK_NB) == 0) {
      // A lock on a file that its last holder has deleted excludes nobody.
      if (struct stat status{}; fstat(lock.descriptor(), &status) == 0 && status.st_nlink > 0) return lock;
    } else if (errno != EWOULDBLOCK) {
      return lock;  // A file system without locks. The checksum still catches a clash.
    }
    if (!told) observer_.notice(fmt::format("Waiting for another process that is downloading {}.", file.name));
    observer_.stop_if_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

void HubCache::download_blob(const RemoteFile& file, const fs::path& blob, const Download& download) {
  File partial(with_parents(blob).string() + ".incomplete", File::Mode::append);
  const bool checkable = is_checksum(file.etag);
  if (!checkable)
    observer_.notice(fmt::format("The server gives no checksum for {}: only its size is checked.", file.name));
  if (!checkable || partial.size() > file.size) partial.truncate(0);

  std::error_code error;
  if (const uint64_t room = fs::space(blob.parent_path(), error).available;
      room > 0 && room < file.size - partial.size()) {
    fail(ErrorKind::system, "{} needs {} MB, but {} has {} MB free. Make room, or set HF_HOME to a larger disk.",
         file.name, (file.size - partial.size()) / 1'000'000, root_.string(), room / 1'000'000);
  }

  for (;;) {
    const bool resumed = partial.size() > 0;
    download(partial);
    if (!checkable || matches_checksum(partial, file.etag)) break;
    partial.truncate(0);
    if (!resumed) {
      fail(ErrorKind::remote,
           "{} arrived damaged: its checksum is wrong. Try again, or check HF_ENDPOINT and any proxy.", file.name);
    }
    observer_.notice(fmt::format("The earlier part of {} was damaged. Downloading all of it.", file.name));
  }
  partial.sync();
  fs::rename(partial.path(), blob, error);
  require_written(error, blob);
}

void HubCache::add(const RemoteFile& file, const Download& download) {
  const File held = lock(file);
  if (holds(file.commit, file.name)) return;
  std::error_code error;
  const fs::path blob = root_ / "blobs" / file.etag;
  const bool reusable = is_there(blob) && is_checksum(file.etag) && matches_checksum(File(blob), file.etag);
  if (!reusable) download_blob(file, blob, download);
  if (holds(file.commit, file.name)) return;  // A link had outlived its blob.

  const fs::path link = with_parents(snapshot(file.commit) / file.name);
  fs::remove(link, error);
  fs::create_symlink(fs::path("../../blobs") / file.etag, link, error);
  if (error && !holds(file.commit, file.name)) {
    fs::rename(blob, link, error);  // A file system without links.
    require_written(error, link);
  }
}

}  // namespace repjudge
