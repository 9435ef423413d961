#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// Fails, naming the byte, unless `text` is valid UTF-8.
void require_utf8(std::string_view text);

// Valid UTF-8 in NFC, which remembers where its parts came from.
class NormalizedText {
 public:
  explicit NormalizedText(std::string_view original);

  const std::string& text() const { return text_; }
  // Every byte of a character that changed maps to that character's start.
  size_t original_offset(size_t offset) const;

 private:
  struct Change {
    size_t begin, end, original_begin, original_end;
  };

  std::string text_;
  std::vector<Change> changes_;
};

}  // namespace repjudge
