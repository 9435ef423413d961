#include "llm/endpoints_file.h"

#include <toml++/toml.h>

#include <sstream>

#include "base/fail.h"
#include "base/file.h"

namespace repjudge {
namespace {

class Setting {
 public:
  Setting(const std::filesystem::path& file, std::string_view name, const toml::node& node)
      : file_(file), name_(name), node_(node) {}

  // Values are never repeated, since one may be a key in the wrong place.
  [[noreturn]] void refuse(std::string_view why) const {
    fail(ErrorKind::input, "{}, line {}: {} {}", file_.string(), node_.source().begin.line, name_, why);
  }

  std::string text() const {
    if (!node_.is_string()) refuse("must be text in quotes");
    return node_.as_string()->get();
  }

  double number() const {
    const auto value = node_.value<double>();
    if (!value || !(*value >= 0 && *value < 1e15)) refuse("must be a number, 0 or more");
    return *value;
  }

  double rate() const {
    if (number() == 0) refuse("must be above 0. Leave it out for no limit.");
    return number();
  }

  std::string json() const {
    if (!node_.is_table()) refuse("must be a table of request parameters");
    std::ostringstream out;
    out << toml::json_formatter(node_);
    return out.str();
  }

 private:
  const std::filesystem::path& file_;
  std::string_view name_;
  const toml::node& node_;
};

void apply(std::string_view name, const Setting& setting, ListedEndpoint& listed) {
  Endpoint& endpoint = listed.endpoint;
  if (name == "base_url") {
    listed.base_url = setting.text();
  } else if (name == "model") {
    endpoint.model = setting.text();
  } else if (name == "family") {
    endpoint.family = setting.text();
  } else if (name == "key_variable") {
    endpoint.key_variable = setting.text();
  } else if (name == "concurrency") {
    endpoint.limits.concurrency = static_cast<int64_t>(setting.number());
  } else if (name == "requests_per_minute") {
    endpoint.limits.requests_per_minute = setting.rate();
  } else if (name == "tokens_per_minute") {
    endpoint.limits.tokens_per_minute = setting.rate();
  } else if (name == "input_price") {
    endpoint.input_price = setting.number();
  } else if (name == "output_price") {
    endpoint.output_price = setting.number();
  } else if (name == "extra") {
    endpoint.extra = setting.json();
  } else {
    setting.refuse(
        "is not a setting. They are base_url, model, key_variable (a variable's name, never the key), family, "
        "concurrency, requests_per_minute, tokens_per_minute, input_price, output_price and extra. A name with a dot "
        "needs quotes: [\"gpt-4.1\"].");
  }
}

}  // namespace

std::vector<ListedEndpoint> read_endpoints_file(const std::filesystem::path& path) {
  toml::table file;
  try {
    file = toml::parse(read_file(path));
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::input, "{}, line {}: {}", path.string(), error.source().begin.line, error.description());
  }
  std::vector<ListedEndpoint> endpoints;
  for (const auto& [name, node] : file) {
    const Setting whole(path, name.str(), node);
    if (!node.is_table()) whole.refuse("is outside any endpoint. Start one with a line such as [my-judge].");
    ListedEndpoint& listed = endpoints.emplace_back();
    listed.endpoint.name = listed.endpoint.model = name.str();
    for (const auto& [key, value] : *node.as_table()) apply(key.str(), Setting(path, key.str(), value), listed);
    if (listed.base_url.empty()) whole.refuse("needs a base_url");
  }
  return endpoints;
}

}  // namespace repjudge
