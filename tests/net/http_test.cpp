#include "net/http.h"

#include <gtest/gtest.h>

#include <barrier>

#include "net/url.h"
#include "support/loopback_server.h"
#include "support/scratch.h"

namespace repjudge::testing {
namespace {

using Cause = HttpError::Cause;

std::optional<Cause> failure_of(const HttpRequest& request) {
  try {
    HttpClient().send(request);
  } catch (const HttpError& error) {
    EXPECT_EQ(std::string(error.what()).find("secret"), std::string::npos) << error.what();
    return error.cause();
  }
  return std::nullopt;
}

TEST(Http, PostsBytesAndReturnsAnyStatus) {
  const LoopbackServer server([](const Received& request) {
    return Reply{429, "Retry-After:  2 \r\n", request.method + request.header("X-Key") + request.body};
  });
  const std::string body(2 << 20, '\0');
  const HttpResponse response = HttpClient().send(
      {.method = HttpRequest::Method::post, .url = server.url(), .headers = {{"X-Key", "k"}}, .body = body});
  EXPECT_EQ(response.status, 429);
  EXPECT_EQ(response.header("retry-after"), "2");
  EXPECT_TRUE(response.body == "POSTk" + body);
}

TEST(Http, ReportsARedirectWithoutFollowingIt) {
  const LoopbackServer server([](const Received&) { return Reply{307, "Location: /next\r\n"}; });
  EXPECT_EQ(HttpClient().send({.url = server.url()}).redirect_url, server.url() + "/next");
}

TEST(Http, ServesManyThreadsAtOnceAndKeepsTheirConnections) {
  constexpr int senders = 256;
  std::barrier all_arrived(senders);
  const LoopbackServer server([&](const Received& request) {
    all_arrived.arrive_and_wait();
    return Reply{.body = request.path};
  });
  HttpClient client;
  for (int round = 0; round < 3; ++round) {
    std::vector<std::jthread> threads(senders);
    for (int i = 0; i < senders; ++i) {
      threads[i] = std::jthread(
          [&, path = "/" + std::to_string(i)] { EXPECT_EQ(client.send({.url = server.url() + path}).body, path); });
    }
  }
  EXPECT_EQ(server.connections(), senders);
}

TEST(Http, TellsFailuresApart) {
  const LoopbackServer server([](const Received& request) {
    return Reply{.body = "0123456789", .cut_at = 5, .hang = request.path.starts_with("/hang")};
  });
  const std::string url = server.url() + "/?key=secret";
  EXPECT_EQ(failure_of({.url = url}), Cause::broken);
  EXPECT_EQ(failure_of({.url = url, .body_limit = 4}), Cause::too_large);
  EXPECT_EQ(failure_of({.url = server.url() + "/hang", .deadline = HttpRequest::Seconds(0.05)}), Cause::timeout);
  EXPECT_EQ(failure_of({.url = url, .headers = {{"Authorization", "secret\r\nX: y"}}}), Cause::bad_request);
  EXPECT_EQ(failure_of({.url = "file:///secret"}), Cause::bad_request);
  server.refuse_connections();
  EXPECT_EQ(failure_of({.url = url, .deadline = HttpRequest::Seconds(1e12)}), Cause::unreachable);
}

TEST(Http, GivesUpOnAStalledBody) {
  const LoopbackServer server([](const Received&) { return Reply{.body = "never", .cut_at = 0, .hang = true}; });
  EXPECT_EQ(failure_of({.url = server.url(), .stall_timeout = HttpRequest::Seconds(1)}), Cause::timeout);
}

TEST(Http, StreamsAndStopsWhenCancelled) {
  const LoopbackServer server([](const Received&) { return Reply{.body = "0123456789", .cut_at = 5, .hang = true}; });
  HttpClient client;
  std::atomic<size_t> received = 0;
  HttpRequest request{.url = server.url(),
                      .cancelled = [&] { return received == 5; },
                      .on_body = [&](const HttpResponse&, std::string_view bytes) { received += bytes.size(); }};
  EXPECT_EQ(error_of([&] { client.send(request); }), "stopped");

  received = 0;
  request.on_body = [](const HttpResponse&, std::string_view) { throw Error(ErrorKind::system, "disk full"); };
  EXPECT_EQ(error_of([&] { client.send(request); }), "disk full");
}

TEST(Url, OriginIsSchemeHostAndPort) {
  EXPECT_EQ(url_origin("https://user:key@example.org:443/a?b"), "https://example.org");
  EXPECT_EQ(url_origin("HTTP://example.org:8080"), "http://example.org:8080");
  EXPECT_EQ(percent_encoded("refs/pr/1 é"), "refs%2Fpr%2F1%20%C3%A9");
}

}  // namespace
}  // namespace repjudge::testing
