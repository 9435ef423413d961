#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace repjudge {

// An open file. Every failure is an Error that names it.
class File {
 public:
  enum class Mode {
    read,
    append,  // Read and append, creating it if need be.
  };

  explicit File(const std::filesystem::path& path, Mode mode = Mode::read);
  // Takes over an open descriptor. `path` is what errors call it.
  File(int descriptor, std::filesystem::path path) : descriptor_(descriptor), path_(std::move(path)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  uint64_t size() const;

  // Returns how many bytes came: 0 at the end.
  size_t read_some(std::span<char> out);
  // Fills `out`, or fails. Threads may call it at once.
  void read_at(uint64_t offset, std::span<std::byte> out) const;
  void write(std::string_view bytes);
  void write_at(uint64_t offset, std::string_view bytes);
  void truncate(uint64_t size);
  void sync();

 private:
  int descriptor_;
  std::filesystem::path path_;
};

// A hidden name beside `path` that belongs to it alone, and is never too long.
std::filesystem::path hidden_companion(const std::filesystem::path& path, std::string_view extension);

// Opens a private file to read and append, creating it if need be, and keeps other callers out until it is closed.
// Empty if one of them has it. The holder may remove it.
std::optional<File> open_locked(const std::filesystem::path& path);

// A file that appears under its name only when whole. Without commit(), what was there before stays. It clears away
// what killed writers of the same path left behind.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  File& file() { return file_; }
  const File& file() const { return file_; }
  // For libraries that write by name.
  const std::filesystem::path& temporary_path() const { return temporary_; }
  void commit();

 private:
  std::filesystem::path target_, temporary_;
  File file_;
};

std::string read_file(const std::filesystem::path& path);
std::string read_range(const File& file, uint64_t offset, size_t count);
void write_file_atomically(const std::filesystem::path& path, std::string_view content);

}  // namespace repjudge
