#include "judge/reply_form.h"

#include <fmt/core.h>

namespace repjudge {
namespace {

using Members = std::vector<std::pair<std::string, ReplyForm>>;

ReplyForm text_form(std::string_view hint) { return {fmt::format("\"<{}>\"", hint), R"({"type":"string"})"}; }

// More servers enforce a list of values than a minimum and maximum.
ReplyForm score_form(const Scale& scale, const Language& language) {
  constexpr int most_listed = 11;
  std::string bounds = fmt::format(R"("minimum":{},"maximum":{})", scale.low, scale.high);
  if (scale.high - scale.low < most_listed) {
    bounds = "\"enum\":[";
    for (int level = scale.low; level <= scale.high; ++level) {
      bounds += std::to_string(level) + (level < scale.high ? "," : "]");
    }
  }
  return {"<" + fmt::format(fmt::runtime(language.score_hint), scale.low, scale.high) + ">",
          R"({"type":"integer",)" + bounds + "}"};
}

ReplyForm object_form(const Members& members) {
  std::string pattern, properties, required;
  for (const auto& [name, form] : members) {
    const std::string key = json_quoted(name), comma = pattern.empty() ? "" : ", ";
    pattern += fmt::format("{}{}: {}", comma, key, form.pattern);
    properties += fmt::format("{}{}:{}", comma, key, form.schema);
    required += comma + key;
  }
  return {"{" + pattern + "}",
          fmt::format(R"({{"type":"object","properties":{{{}}},"required":[{}],"additionalProperties":false}})",
                      properties, required)};
}

ReplyForm verdict_form(const std::string& name, const ReplyForm& value, const Language& language) {
  return object_form(
      {{"reason", text_form(language.reason_hint)}, {"quote", text_form(language.quote_hint)}, {name, value}});
}

}  // namespace

ReplyForm scores_form(std::span<const Aspect* const> aspects, bool with_differences, size_t rows,
                      const Language& language) {
  Members members;
  if (with_differences) members.emplace_back("reference_differences", text_form(language.differences_hint));
  for (const Aspect* aspect : aspects) {
    members.emplace_back(aspect->name, verdict_form("score", score_form(aspect->scale, language), language));
  }
  members.emplace_back("overall_comment", text_form(language.comment_hint));
  ReplyForm one_row = object_form(members);
  if (rows == 1) return one_row;

  Members items;
  for (size_t row = 1; row <= rows; ++row) {
    items.emplace_back(fmt::format("item_{}", row), ReplyForm{row == 1 ? one_row.pattern : "{...}", one_row.schema});
  }
  return object_form(items);
}

ReplyForm preference_form(const Language& language) {
  const ReplyForm winner = {R"("<A, B, tie, neither>")", R"({"type":"string","enum":["A","B","tie","neither"]})"};
  return verdict_form("winner", winner, language);
}

std::string json_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\u{:04x}", c) : std::string(1, static_cast<char>(c));
  }
  return quoted + "\"";
}

}  // namespace repjudge
