#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "table/format.h"

namespace repjudge {

// Turns one stream of bytes into another, a piece at a time.
class Codec {
 public:
  virtual ~Codec() = default;

  // Moves the start of `in` and `out` past what it used. `last` says that no input follows this. Returns whether the
  // stream could end here. Bad input throws CodecError.
  virtual bool convert(std::string_view& in, std::span<char>& out, bool last) = 0;
};

struct CodecError : std::runtime_error {
  using runtime_error::runtime_error;
};

Packing packing_of(std::string_view first_bytes);
std::unique_ptr<Codec> make_unpacker(Packing packing);
std::unique_ptr<Codec> make_packer(Packing packing);
// From `encoding` to UTF-8.
std::unique_ptr<Codec> make_decoder(const std::string& encoding);

}  // namespace repjudge
