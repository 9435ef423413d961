#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "repjudge/error.h"

namespace repjudge {

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string> headers;  // By name in lower case.
  std::string body;
  std::string redirect_url;  // Absolute. Redirects are never followed, so a credential goes only where it was sent.

  bool ok() const { return status / 100 == 2; }
  std::optional<std::string> header(const std::string& lower_case_name) const;
};

struct HttpRequest {
  enum class Method { get, head, post };
  using Seconds = std::chrono::duration<double>;

  Method method = Method::get;
  std::string url;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  Seconds deadline{0};  // For the whole exchange. Zero is no limit.
  Seconds connect_timeout{30};
  Seconds stall_timeout{0};      // How long nothing may arrive. Zero is no limit.
  size_t body_limit = 64 << 20;  // For a body that is kept in the response.
  // Asked on the sending thread twenty times a second. True ends the request with ErrorKind::cancelled.
  std::function<bool()> cancelled;
  // Receives a 2xx body in place of the response, on the client's own thread. What it throws, send() throws.
  std::function<void(const HttpResponse& head, std::string_view bytes)> on_body;
};

// No whole response came. The message names the origin, never the path, query or a header's value.
class HttpError : public Error {
 public:
  enum class Cause {
    bad_request,  // The address or a header is malformed.
    certificate,
    unreachable,  // No such host, or it refused the connection.
    timeout,
    broken,  // The connection ended early, or did not speak HTTP.
    too_large,
  };

  HttpError(Cause cause, const std::string& message) : Error(ErrorKind::remote, message), cause_(cause) {}
  Cause cause() const { return cause_; }
  // Whether the same request may work a moment later.
  bool transient() const { return cause_ == Cause::unreachable || cause_ == Cause::timeout || cause_ == Cause::broken; }

 private:
  Cause cause_;
};

// Any number of threads may send at once; they share its connections. It owns a thread, so it does not survive a fork.
// Honours the proxy variables, REQUESTS_CA_BUNDLE, CURL_CA_BUNDLE, SSL_CERT_FILE and SSL_CERT_DIR.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  // Returns a response of any status, or throws HttpError.
  HttpResponse send(const HttpRequest& request);

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace repjudge
