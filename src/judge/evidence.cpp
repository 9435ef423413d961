#include "judge/evidence.h"

#include "judge/prompt.h"

namespace repjudge {

QuoteChecker::QuoteChecker(const Example& shown) {
  for (const std::string_view text : shown_texts(shown)) texts_.emplace_back(text);
}

Evidence QuoteChecker::check(const Grounds& grounds) const {
  using Backing = Evidence::Backing;
  if (grounds.quote.empty()) {
    if (grounds.missing.empty()) return {Backing::unquoted, grounds.reason, "[unverified]"};
    return {Backing::claims_missing, grounds.reason, "[unverified] missing: " + grounds.missing};
  }
  for (const QuotableText& text : texts_) {
    if (auto passage = text.find(grounds.quote)) return {Backing::quoted, grounds.reason, std::move(*passage)};
  }
  return {Backing::fabricated, "[quote not found] " + grounds.reason, grounds.quote};
}

}  // namespace repjudge
