#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace repjudge {

// A regular expression over valid UTF-8, blind to letter case. Threads may share it.
class Pattern {
 public:
  struct Match {
    std::string_view whole;
    std::string_view group;  // The first capturing group that took part.
  };

  explicit Pattern(const std::string& source);

  std::optional<Match> find(std::string_view text, size_t from = 0) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
};

}  // namespace repjudge
