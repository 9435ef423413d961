#include "model/tensor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/fail.h"

namespace repjudge {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

float from_f16(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7FFFU;
  // The product moves the exponent's bias from 15 to 127, for subnormals too.
  const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude << 13) * 0x1p112F);
  return std::bit_cast<float>((magnitude >= 0x7C00 ? 0x7F800000 : finite) | (bits & 0x8000U) << 16);
}

uint32_t not_finite(float value) { return (~std::bit_cast<uint32_t>(value) & 0x7F800000) == 0 ? 1 : 0; }

// A block stays in the cache, and its loops vectorise because it is padded to whole vectors.
constexpr size_t block_size = 1 << 13;

}  // namespace

uint64_t StoredTensor::element_count() const {
  return std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies<>());
}

void StoredTensor::read_raw(uint64_t first, std::span<std::byte> out) const {
  const uint64_t count = element_count();
  if (first > count || out.size() > (count - first) * size_of(type)) {
    fail(ErrorKind::model, "{}: the tensor {} has only {} values. Do the model's files belong together?", origin, name,
         count);
  }
  const uint64_t start = offset + first * size_of(type);
  if (file != nullptr) return file->read_at(start, out);
  std::ranges::copy(std::as_bytes(std::span(memory + start, out.size())), out.begin());
}

void StoredTensor::read_floats(uint64_t first, std::span<float> out) const {
  constexpr size_t lanes = 16;
  std::array<uint16_t, block_size> halves;
  std::array<float, block_size> floats;
  for (size_t done = 0; done < out.size(); done += block_size) {
    const size_t count = std::min(block_size, out.size() - done);
    const size_t padded = (count + lanes - 1) / lanes * lanes;
    const auto read_into = [&](auto& block) {
      read_raw(first + done, std::as_writable_bytes(std::span(block).first(count)));
      std::fill(block.begin() + count, block.begin() + padded, 0);
    };
    type == StoredType::f32 ? read_into(floats) : read_into(halves);
    if (type == StoredType::bf16) {
      for (size_t i = 0; i < padded; ++i) floats[i] = from_bf16(halves[i]);
    } else if (type == StoredType::f16) {
      for (size_t i = 0; i < padded; ++i) floats[i] = from_f16(halves[i]);
    }

    uint32_t damaged = 0;
    for (size_t i = 0; i < padded; ++i) damaged |= not_finite(floats[i]);
    if (damaged != 0) fail_not_finite();
    std::copy_n(floats.begin(), count, out.begin() + done);
  }
}

void StoredTensor::fail_not_finite() const {
  fail(ErrorKind::model, "{}: the tensor {} holds NaN or infinity. The file is damaged: get or make it again.", origin,
       name);
}

std::vector<float> StoredTensor::read_floats() const {
  std::vector<float> values(element_count());
  read_floats(0, values);
  return values;
}

}  // namespace repjudge
