#include "net/url.h"

#include <curl/curl.h>

#include <memory>

#include "net/http.h"

namespace repjudge {
namespace {

std::string taken_from_curl(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

std::string url_origin(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_NO_DEFAULT_PORT);
    return taken_from_curl(text);
  };
  const bool valid = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const std::string scheme = part(CURLUPART_SCHEME);
  if (!valid || (scheme != "http" && scheme != "https")) {
    throw HttpError(HttpError::Cause::bad_request, "the address is not a valid http:// or https:// URL");
  }
  const std::string port = part(CURLUPART_PORT);
  return scheme + "://" + part(CURLUPART_HOST) + (port.empty() ? "" : ":" + port);
}

std::string percent_encoded(std::string_view text) {
  return text.empty() ? "" : taken_from_curl(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

}  // namespace repjudge
