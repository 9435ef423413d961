#include "judge/mask.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/ascii.h"
#include "judge/model_names.h"
#include "judge/pattern.h"
#include "judge/turns.h"
#include "judge/unicode.h"

namespace repjudge {
namespace {

// The parts that the patterns below name in braces.
Pattern built(std::string_view source) {
  const std::string name =
      "(?<![a-z])(?:" + model_name_pattern() +
      R"()(?:[-_ ]?[vr]?\d+(?:\.\d+)*[a-z]?(?![a-z])|大模型|[-_ ](?:sonnet|opus|haiku|pro|flash|ultra|turbo|mini|max|)"
      R"(plus|large|small|instruct|chat|coder|reasoner|ai)(?![a-z]))*+(?![a-z]))";
  const std::string speaker = R"((?:\bI(?: am|['’]m)|(?:^|[.!?,] |\n)as))";
  const std::string self =
      R"((?:\[model\]|)" + speaker + " (?:" + name + R"(|[^.!?\n]{0,40}?\b(?:ai|model|assistant|chatbot|llm)\b)))";
  return Pattern(fmt::format(
      fmt::runtime(source), fmt::arg("name", name), fmt::arg("any_name", "(" + name + R"(|[\w/-]++(?:\.[\w-]++)*+))"),
      fmt::arg("maker", fmt::format("({})(?![a-z])", maker_pattern())), fmt::arg("speaker", speaker),
      fmt::arg("self", self), fmt::arg("made", "(?:created|developed|trained|made|built|designed|powered)"),
      fmt::arg("made_zh", "(?:开发|研发|训练|创建|打造|推出|旗下)")));
}

struct Patterns {
  Pattern known_name = built("^{name}$");
  // "GPT-4:", "**Claude**:", "[Qwen]", "Claude here,"
  Pattern prefix = built(R"(\A[\s#*]*+(?:[\[【(<]{any_name}[\]】)>](?!\()|{any_name}\**)"
                         R"((?:(?: response| answer| says|的?回答)?\** ?[:：]| here[,.!])))");
  Pattern later_prefix = built(R"(\n[ #*]*+{name}\**[:：])");
  Pattern introduction =
      built(R"((?:{speaker} |\bmy name is |\bcall me |\A(?:hi|hello)\W+this is )\**{any_name}\**)"
            R"((?=\s*(?:$|[,.!;:(\n—–]|(?:and|an?|by|from|I|{made})\b)))"
            R"(|(?:我是|我叫|我的名字[是叫]|作为) ?\**{any_name}\**(?= ?(?:$|[，。！、；（,.!\n]|由|智能|AI)))");
  Pattern maker = built(R"({self}(?:[^.!?\n]{{0,60}}?\b{made} (?:by|at) (?:\w+ (?:at|from) )?|,? (?:from|by) ){maker})"
                        R"(|\bI(?: was| am|['’]m|['’]ve been| have been) {made} by {maker})"
                        R"(|{speaker} (?:an? )?{maker}(?:['’]s (?:{name}|ai|assistant)| (?:language )?model))"
                        R"(|(?:我是|作为|我)(?:一[个款名])?(?:由|来自)? ?{maker}[^。，\n]{{0,8}}?{made_zh})"
                        R"(|(?:\[model\]|我是[^。\n]{{0,20}}?(?:模型|助手))[^。\n]{{0,12}}?(?:由|是|来自) ?{maker})");
  // The name after a description: "I am an AI called Claude", "我是[company]开发的通义千问".
  Pattern late_name =
      built(R"((?:{self}|\[company\])[^.!?。\n]{{0,40}}?)"
            R"((?:called |named |known as |based on (?:the )?|['’]s |叫做?|名为|的|模型|助手) ?({name}))");
};

const Patterns& patterns() {
  static const Patterns all;
  return all;
}

bool is_ascii_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

class Mask {
 public:
  explicit Mask(const Example& example) {
    for (const QuestionTurn& turn : turns_of(example)) {
      if (turn.role != "Assistant") mentions_ += ascii_lower(turn.text) + "\n";
    }
    mentions_ += ascii_lower(example.reference.value_or(""));
    for (const std::string_view author : {example.author, example.rival_author}) {
      for (const std::string_view name : {author, author.substr(author.rfind('/') + 1)}) {
        if (name.size() > 2) authors_.insert(squeezed(name));
      }
    }
  }

  std::string apply(std::string_view answer) {
    const Patterns& all = patterns();
    std::string text(answer);
    // Names before several lines make a dialogue or a comparison, not a signature.
    if (!all.later_prefix.find(text)) text = hide(text, all.prefix, masked_model);
    text = hide(text, all.introduction, masked_model);
    return hide(hide(text, all.maker, masked_maker), all.late_name, masked_model);
  }

 private:
  std::string hide(std::string_view text, const Pattern& pattern, std::string_view mask) {
    std::string out;
    size_t copied = 0;
    for (size_t from = 0; const auto match = pattern.find(text, from);) {
      const std::string_view name = match->group;
      const size_t begin = name.data() - text.data();
      from = begin + name.size();
      const bool telling =
          mask == masked_maker || patterns().known_name.find(name) || authors_.contains(squeezed(name));
      if (!telling || is_mentioned(name)) continue;
      const bool bracketed = begin > 0 && text[begin - 1] == '[';
      out.append(text.substr(copied, begin - copied)).append(bracketed ? mask.substr(1, mask.size() - 2) : mask);
      copied = from;
    }
    return out.append(text.substr(copied));
  }

  // "Claude" in the question keeps "Claude 3 Opus" in the answer.
  bool is_mentioned(std::string_view name) {
    const auto letters = static_cast<size_t>(std::ranges::find_if_not(name, is_ascii_letter) - name.begin());
    const std::string word = ascii_lower(letters > 2 ? name.substr(0, letters) : name);
    const auto [answer, is_new] = mentioned_.try_emplace(word, false);
    if (!is_new) return answer->second;
    for (size_t at = mentions_.find(word); at != std::string::npos; at = mentions_.find(word, at + 1)) {
      const bool in_longer_word = is_ascii_letter(word[0]) && ((at > 0 && is_ascii_letter(mentions_[at - 1])) ||
                                                               is_ascii_letter(mentions_[at + word.size()]));
      if (!in_longer_word) return answer->second = true;
    }
    return false;
  }

  std::string mentions_;
  std::set<std::string> authors_;
  std::map<std::string, bool> mentioned_;
};

}  // namespace

Example anonymous(const Example& example) {
  Mask mask(example);
  Example shown{.response = mask.apply(example.response), .reference = example.reference, .context = example.context};
  if (example.rival) shown.rival = mask.apply(*example.rival);
  size_t copied = 0;
  for (const QuestionTurn& turn : turns_of(example)) {
    if (turn.role != "Assistant") continue;
    const size_t begin = turn.text.data() - example.question.data();
    shown.question.append(example.question, copied, begin - copied).append(mask.apply(turn.text));
    copied = begin + turn.text.size();
  }
  shown.question.append(example.question, copied);
  return shown;
}

}  // namespace repjudge
