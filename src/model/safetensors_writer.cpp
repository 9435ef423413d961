#include "model/safetensors_writer.h"

#include <nlohmann/json.hpp>
#include <numeric>
#include <stdexcept>

namespace repjudge {
namespace {

std::string_view bytes_of(std::span<const float> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

uint64_t byte_size(const std::vector<int64_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), uint64_t{sizeof(float)}, std::multiplies<>());
}

// Everything before the values, padded so that they are aligned.
std::string header_for(const std::vector<FloatTensor>& tensors, const TensorMetadata& metadata) {
  nlohmann::json entries = nlohmann::json::object();
  if (!metadata.empty()) entries["__metadata__"] = metadata;
  uint64_t offset = 0;
  for (const FloatTensor& tensor : tensors) {
    if (entries.contains(tensor.name)) throw std::logic_error("two tensors are named " + tensor.name);
    const uint64_t end = offset + byte_size(tensor.shape);
    entries[tensor.name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = entries.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const uint64_t size = (text.size() + 7) / 8 * 8;
  text.resize(size, ' ');
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + text;
}

}  // namespace

std::string safetensors_bytes(const std::vector<FloatTensor>& tensors, const TensorMetadata& metadata) {
  std::string bytes = header_for(tensors, metadata);
  for (const FloatTensor& tensor : tensors) {
    if (tensor.values.size_bytes() != byte_size(tensor.shape)) throw std::logic_error("wrong shape for " + tensor.name);
    bytes += bytes_of(tensor.values);
  }
  return bytes;
}

SafetensorsRowWriter::SafetensorsRowWriter(const std::filesystem::path& path, std::vector<Column> columns)
    : columns_(std::move(columns)), output_(path), spool_(path) {
  for (const Column& column : columns_) row_width_ += column.width;
  std::filesystem::remove(spool_.temporary_path());  // Nameless, it cannot outlast a killed run.
}

void SafetensorsRowWriter::append(std::span<const float> row) {
  if (row.size() != row_width_) throw std::logic_error("a row of tensors has the wrong width");
  spool_.file().write(bytes_of(row));
  ++rows_;
}

void SafetensorsRowWriter::commit(const TensorMetadata& metadata) {
  std::vector<FloatTensor> tensors;
  tensors.reserve(columns_.size());
  for (const Column& column : columns_) tensors.push_back({.name = column.name, .shape = {rows_, column.width}});
  output_.file().write(header_for(tensors, metadata));

  constexpr size_t flush_at = 1 << 18;
  std::vector<float> pending;
  size_t column_start = 0;
  for (const Column& column : columns_) {
    for (int64_t row = 0; row < rows_; ++row) {
      pending.resize(pending.size() + column.width);
      spool_.file().read_at((row * row_width_ + column_start) * sizeof(float),
                            std::as_writable_bytes(std::span(pending).last(column.width)));
      if (pending.size() < flush_at) continue;
      output_.file().write(bytes_of(pending));
      pending.clear();
    }
    column_start += column.width;
  }
  output_.file().write(bytes_of(pending));
  output_.commit();
}

}  // namespace repjudge
