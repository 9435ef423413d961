#include "model/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/fail.h"
#include "model/json.h"

namespace repjudge {
namespace {

constexpr size_t length_size = sizeof(uint64_t);
constexpr uint64_t largest_header = 100'000'000;  // The format's own limit.
constexpr int64_t largest_size = int64_t{1} << 60;

using Extent = std::pair<uint64_t, uint64_t>;

std::optional<StoredType> stored_type(std::string_view name) {
  if (name == "F32") return StoredType::f32;
  if (name == "F16") return StoredType::f16;
  if (name == "BF16") return StoredType::bf16;
  return std::nullopt;
}

std::vector<int64_t> sizes_in(const Json& list) {
  std::vector<int64_t> sizes;
  list.each_item([&](const Json& size) { sizes.push_back(size.integer(0, largest_size)); });
  return sizes;
}

bool has_byte_size(const StoredTensor& tensor, uint64_t expected) {
  uint64_t bytes = size_of(tensor.type);
  for (const int64_t size : tensor.shape) {
    if (__builtin_mul_overflow(bytes, size, &bytes)) return false;
  }
  return bytes == expected;
}

// The format allows neither holes nor overlaps.
void check_coverage(std::vector<Extent> extents, uint64_t data_size, const Json& root) {
  std::ranges::sort(extents);
  uint64_t covered = 0;
  for (const auto& [begin, end] : extents) {
    if (begin != covered) root.refuse("its tensors overlap or leave a gap. The file is damaged: get or make it again.");
    covered = end;
  }
  if (covered > data_size) {
    root.refuse(
        fmt::format("the file is cut off: {} bytes are missing. Download or copy it again.", covered - data_size));
  }
  if (covered < data_size) {
    root.refuse(fmt::format("{} bytes follow its last tensor. The file is damaged: get or make it again.",
                            data_size - covered));
  }
}

}  // namespace

SafetensorsFile::SafetensorsFile(const std::filesystem::path& path)
    : origin_(path.string()), file_(std::make_unique<File>(path)) {
  const uint64_t size = file_->size();
  const uint64_t header_size = checked_header_size(read_range(*file_, 0, std::min<uint64_t>(size, 32)), size);
  read_header(read_range(*file_, length_size, header_size), size, nullptr);
}

SafetensorsFile::SafetensorsFile(std::string_view bytes, std::string origin) : origin_(std::move(origin)) {
  const uint64_t header_size = checked_header_size(bytes, bytes.size());
  read_header(bytes.substr(length_size, header_size), bytes.size(), bytes.data());
}

uint64_t SafetensorsFile::checked_header_size(std::string_view start, uint64_t file_size) const {
  if (start.starts_with("version https://git-lfs")) {
    fail(ErrorKind::model, "{} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its folder.", origin_);
  }
  if (start.size() <= length_size)
    fail(ErrorKind::model, "{} is empty or cut off. Download or copy it again.", origin_);
  uint64_t size = 0;
  std::memcpy(&size, start.data(), length_size);
  if (size > largest_header || start[length_size] != '{') {
    fail(ErrorKind::model, "{} is not a safetensors file. Check the path.", origin_);
  }
  if (size > file_size - length_size) {
    fail(ErrorKind::model, "{} is cut off inside its header. Download or copy it again.", origin_);
  }
  return size;
}

void SafetensorsFile::read_header(std::string_view header, uint64_t file_size, const char* memory) {
  const JsonDocument document(header, origin_);
  const Json root = document.root();
  const uint64_t data_start = length_size + header.size();
  std::vector<Extent> extents;
  root.each_member([&](std::string_view key, const Json& entry) {
    const std::string name(key);
    if (name == "__metadata__") {
      entry.each_member(
          [&](std::string_view field, const Json& value) { metadata_[std::string(field)] = value.text(); });
      return;
    }
    if (contains(name)) root.refuse(fmt::format("the tensor {} is listed twice.", name));
    const std::vector<int64_t> offsets = sizes_in(entry["data_offsets"]);
    if (offsets.size() != 2 || offsets[0] > offsets[1])
      root.refuse(fmt::format("the tensor {} has bad offsets.", name));
    extents.emplace_back(offsets[0], offsets[1]);

    const std::optional<StoredType> type = stored_type(entry["dtype"].text());
    if (!type) {
      unsupported_[name] = entry["dtype"].text();
      return;
    }
    const StoredTensor& tensor = tensors_[name] = {.name = name,
                                                   .type = *type,
                                                   .shape = sizes_in(entry["shape"]),
                                                   .file = file_.get(),
                                                   .memory = memory,
                                                   .offset = data_start + offsets[0],
                                                   .origin = origin_};
    if (!has_byte_size(tensor, offsets[1] - offsets[0])) {
      root.refuse(fmt::format("the shape of the tensor {} does not fit its {} bytes.", name, offsets[1] - offsets[0]));
    }
  });
  check_coverage(std::move(extents), file_size - data_start, root);
}

std::vector<std::string> SafetensorsFile::names() const {
  std::vector<std::string> names;
  names.reserve(tensors_.size());
  for (const auto& [name, tensor] : tensors_) names.push_back(name);
  return names;
}

const StoredTensor& SafetensorsFile::tensor(const std::string& name) const {
  if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
  if (const auto found = unsupported_.find(name); found != unsupported_.end()) {
    fail(ErrorKind::model, "{}: the tensor {} is stored as {}. Use weights in BF16, F16 or F32.", origin_, name,
         found->second);
  }
  fail(ErrorKind::model, "{} has no tensor {}. Is it the right file?", origin_, name);
}

const StoredTensor& SafetensorsFile::tensor(const std::string& name, const std::vector<int64_t>& shape) const {
  const StoredTensor& found = tensor(name);
  if (found.shape != shape) {
    fail(ErrorKind::model, "{}: the tensor {} has shape [{}], but [{}] is expected. Do the files belong together?",
         origin_, name, fmt::join(found.shape, ", "), fmt::join(shape, ", "));
  }
  return found;
}

}  // namespace repjudge
