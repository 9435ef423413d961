#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace repjudge {

struct Encoding {
  std::vector<int32_t> ids;
  std::vector<uint32_t> starts;  // Where each token starts in the text as given, in bytes. Never decreases.
};

// Byte-level BPE from a tokenizer.json. Threads may share one.
class Tokenizer {
 public:
  static std::shared_ptr<const Tokenizer> load(const std::filesystem::path& path);
  // `origin` is what errors call the text.
  static std::shared_ptr<const Tokenizer> parse(std::string_view json, std::string_view origin);
  virtual ~Tokenizer() = default;

  // Text never becomes a special token, and none is added. Invalid UTF-8 is an Error.
  virtual Encoding encode(std::string_view text) const = 0;
  // What the model expects before any text: its beginning-of-text token, or nothing.
  virtual const std::vector<int32_t>& opening() const = 0;
};

}  // namespace repjudge
