#include "cli/help.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

namespace repjudge {
namespace {

constexpr size_t kWidth = 100;

// `term`, then `text` wrapped in a column that starts at `indent`.
std::string entry(std::string_view term, size_t indent, const std::string& text) {
  std::string done, line = fmt::format("  {} ", term);
  std::istringstream words(text);
  bool first = true;
  for (std::string word; words >> word; first = false) {
    if (first ? line.size() >= indent : line.size() + word.size() >= kWidth) done += std::exchange(line, "") + '\n';
    line = fmt::format("{:{}} {}", line, indent - 1, word);
  }
  return done + line + '\n';
}

struct DefaultText {
  std::string operator()(const bool* /*flag*/) const { return ""; }
  std::string operator()(const std::vector<std::string>* texts) const { return fmt::to_string(fmt::join(*texts, ",")); }
  template <class T>
  std::string operator()(const T* value) const {
    return fmt::to_string(*value);
  }
  template <class T>
  std::string operator()(const std::optional<T>* value) const {
    return *value ? fmt::to_string(**value) : "";
  }
};

bool is_repeatable(const Option& option) { return std::holds_alternative<std::vector<std::string>*>(option.target); }

std::string as_typed(const Option& option) {
  std::string value = option.value_name.empty() ? "VALUE" : option.value_name;
  if (!option.choices.empty()) value = fmt::to_string(fmt::join(option.choices, "|"));
  if (option.positional) return is_repeatable(option) ? value + "..." : value;
  const std::string names = (option.letter ? fmt::format("-{}, --", option.letter) : "--") + option.name;
  return std::holds_alternative<bool*>(option.target) ? names : names + ' ' + value;
}

}  // namespace

std::string command_help() {
  std::string help =
      "Grades language models' answers, and says how far each grade can be trusted.\n\n"
      "Usage: repjudge VERB [OPTIONS]\n\nVerbs:\n";
  for (const Verb& verb : verbs()) help += entry(verb.name, 14, verb.help);
  return help +
         "\n`repjudge VERB --help` lists a verb's options, and `repjudge --version` gives the version.\n"
         "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 some rows unscored, 4 gate failed, 5 gate undecided.\n";
}

std::string verb_help(const Verb& verb, const OptionList& options) {
  std::string usage, positionals, flags;
  for (const Option& option : options) {
    std::string text = option.help;
    if (const std::string value = std::visit(DefaultText(), option.target); !value.empty()) {
      text += fmt::format(" (default: {})", value);
    }
    if (option.required) {
      usage += option.letter ? fmt::format(" -{} {}", option.letter, option.value_name) : ' ' + as_typed(option);
    } else if (option.positional) {
      usage += fmt::format(" [{}]", as_typed(option));
    }
    (option.positional ? positionals : flags) += entry(as_typed(option), 28, text);
  }
  return fmt::format("{}\n\nUsage: repjudge {}{} [OPTIONS]\n\n{}\nOptions:\n{}", verb.help, verb.name, usage,
                     positionals, flags);
}

}  // namespace repjudge
