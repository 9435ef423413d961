#include "model/hub/settings.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/environment.h"
#include "base/fail.h"
#include "base/file.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> first_set(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (auto value = environment_variable(variable)) return value;
  }
  return std::nullopt;
}

bool is_true(const std::optional<std::string>& value) {
  const auto matches = [&](const char* word) { return strcasecmp(value->c_str(), word) == 0; };
  return value && std::ranges::any_of(std::initializer_list<const char*>{"1", "on", "yes", "true"}, matches);
}

// Replaces a leading ~, $NAME and ${NAME}. Those that are not set stay as they are.
fs::path expanded(std::string path) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, environment_variable("HOME").value_or("~"));
  for (size_t at = 0; (at = path.find('$', at)) != std::string::npos;) {
    const size_t brace = path[at + 1] == '{' ? 1 : 0;
    const size_t start = at + 1 + brace;
    size_t end = start;
    while (std::isalnum(static_cast<unsigned char>(path[end])) != 0 || path[end] == '_') ++end;
    const auto value = environment_variable(path.substr(start, end - start).c_str());
    const bool replace = value && (brace == 0 || path[end] == '}');
    if (replace) path.replace(at, end + brace - at, *value);
    at += replace ? value->size() : 1;
  }
  return path;
}

fs::path home_folder() {
  if (const auto home = environment_variable("HF_HOME")) return expanded(*home);
  return expanded(environment_variable("XDG_CACHE_HOME").value_or("~/.cache")) / "huggingface";
}

std::string configured_token() {
  if (is_true(environment_variable("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return "";
  std::string token = first_set({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}).value_or("");
  if (token.empty()) {
    const auto named = environment_variable("HF_TOKEN_PATH");
    const fs::path path = named ? expanded(*named) : home_folder() / "token";
    if (access(path.c_str(), R_OK) == 0) token = read_file(path);
  }
  std::erase_if(token, [](unsigned char c) { return std::isspace(c) != 0; });
  return token;
}

HttpRequest::Seconds timeout(const char* variable) {
  const std::string text = environment_variable(variable).value_or("10");
  double seconds = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds > 0)) {
    fail(ErrorKind::usage, "{} is \"{}\". Set it to a positive number of seconds.", variable, text);
  }
  return HttpRequest::Seconds(seconds);
}

}  // namespace

HubSettings HubSettings::from_environment() {
  const auto cache = first_set({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"});
  std::string endpoint = environment_variable("HF_ENDPOINT").value_or("https://huggingface.co");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return {.cache = cache ? expanded(*cache) : home_folder() / "hub",
          .endpoint = endpoint,
          .token = configured_token(),
          .offline = is_true(first_set({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})),
          .metadata_timeout = timeout("HF_HUB_ETAG_TIMEOUT"),
          .stall_timeout = timeout("HF_HUB_DOWNLOAD_TIMEOUT")};
}

}  // namespace repjudge
