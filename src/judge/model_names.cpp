#include "judge/model_names.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "judge/pattern.h"
#include "judge/unicode.h"

namespace repjudge {
namespace {

struct Family {
  std::string_view name, pattern;
  std::string_view everyday = "(?!)";  // Names that in an answer most likely mean something else.
};

// A model tuned from another is named first: DeepSeek-R1-Distill-Qwen writes like DeepSeek.
constexpr auto families = std::to_array<Family>({
    {"gpt", "chat ?gpt|gpt|o[134]-(?:mini|pro|preview)", "o[134](?![0-9])|davinci"},
    {"claude", "claude"},
    {"gemini", "gemini|gemma|bard|palm(?=-? ?2)", "palm"},
    {"deepseek", "deepseek"},
    {"qwen", "qwen|qwq|tongyi qianwen|通义千问|千问", "tongyi"},
    {"llama", "(?:code)?llama|meta ai"},
    {"mistral", "mistral|mixtral|ministral|codestral|le chat"},
    {"glm", "chatglm|glm(?=-[0-9])|智谱清言", "glm"},
    {"ernie", "ernie bot|文心一言", "ernie"},
    {"kimi", "kimi", "moonshot"},
    {"doubao", "doubao|豆包"},
    {"hunyuan", "hunyuan|混元"},
    {"spark", "sparkdesk|讯飞星火"},
    {"baichuan", "baichuan|百川大模型"},
    {"internlm", "internlm|书生·?浦语"},
    {"grok", "grok"},
    {"phi", "phi(?=-[0-9])", "phi"},
    {"copilot", "copilot"},
    {"vicuna", "vicuna"},
    {"smollm", "smollm"},
});

}  // namespace

std::string model_name_pattern() {
  std::string names;
  for (const Family& family : families) names += fmt::format("{}{}", names.empty() ? "" : "|", family.pattern);
  return names;
}

std::string_view maker_pattern() {
  return "openai|anthropic|google(?: deepmind| ai)?|deepmind|meta(?: ai)?|microsoft|alibaba(?: cloud| group)?|"
         "mistral(?: ai)?|deepseek(?: ai)?|xai|baidu|zhipu(?: ai)?|moonshot(?: ai)?|bytedance|tencent|iflytek|cohere|"
         "hugging ?face|lmsys|minimax|阿里云|阿里巴巴(?:集团)?|百度|智谱 ?(?:ai)?|深度求索|月之暗面|字节跳动|腾讯|"
         "科大讯飞|百川智能|谷歌|微软|清华大学|上海人工智能实验室";
}

std::string family_of(std::string_view model) {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> all;
    all.reserve(families.size());
    for (const Family& family : families) {
      all.emplace_back(fmt::format("(?<![a-z])(?:{}|{})(?![a-z])", family.pattern, family.everyday));
    }
    return all;
  }();
  static const Pattern first_word(R"(\p{L}+)");

  model = model.substr(model.rfind('/') + 1);
  for (size_t i = 0; i < families.size(); ++i) {
    if (patterns[i].find(model)) return std::string(families.at(i).name);
  }
  const auto word = first_word.find(model);
  return squeezed(word ? word->whole : model);
}

}  // namespace repjudge
