#pragma once

namespace repjudge::flag {

inline constexpr const char* fabricated_quote = "fabricated_quote";
inline constexpr const char* all_quotes_fabricated = "all_quotes_fabricated";
inline constexpr const char* unverified = "unverified";
inline constexpr const char* unstable = "unstable";
inline constexpr const char* disputed = "disputed";
inline constexpr const char* partial_panel = "partial_panel";
inline constexpr const char* order_dependent = "order_dependent";
inline constexpr const char* identical = "identical";

}  // namespace repjudge::flag
