#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// A text in which to look for a judge's quotes. Spacing, letter case, curly and full-width punctuation, backslashes
// and the marks * ` $ may differ, and "…" skips a part. Words and numbers must be whole and the same.
class QuotableText {
 public:
  // `text` must outlive this.
  explicit QuotableText(std::string_view text);

  // The passage as the text has it, with " … " for each skipped part.
  std::optional<std::string> find(std::string_view quote) const;

 private:
  // What one folded character came from.
  struct Origin {
    size_t begin, end;
    bool joined;  // It continues a word or number, so no quote starts at it or ends before it.
  };
  struct Match {
    size_t begin, end;  // In `folded_`.
  };

  std::optional<Match> find_part(std::u32string_view part, size_t from) const;
  std::optional<std::string> find_parts(const std::vector<std::u32string_view>& parts) const;

  std::string_view text_;
  std::u32string folded_;
  std::vector<Origin> origins_;
};

}  // namespace repjudge
