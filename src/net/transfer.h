#pragma once

#include <curl/curl.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "net/http.h"

namespace repjudge {

// One request as a libcurl handle, and the response that grows while somebody runs that handle.
class Transfer {
 public:
  explicit Transfer(const HttpRequest& request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return handle_.get(); }
  // The response, or the error that `result` stands for.
  HttpResponse finish(CURLcode result);

 private:
  template <void (Transfer::*receive)(std::string_view)>
  static size_t callback(char* bytes, size_t size, size_t count, void* self);
  void receive_header(std::string_view line);
  void receive_body(std::string_view bytes);
  void add_header(const std::string& name, const std::string& value);

  const HttpRequest& request_;
  std::string origin_;
  HttpResponse response_;
  std::exception_ptr callback_failure_;
  char detail_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace repjudge
