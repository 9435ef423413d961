#include "review/server.h"

#include <httplib.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <random>
#include <thread>

#include "base/embedded.h"
#include "base/fail.h"

namespace repjudge {
namespace {

using httplib::Request;
using httplib::Response;

constexpr size_t most_request_bytes = 1 << 20;
constexpr auto pause = std::chrono::milliseconds(20);

std::string secret_path() {
  std::random_device device;
  return fmt::format("/{:08x}{:08x}{:08x}{:08x}/", device(), device(), device(), device());
}

void refuse(Response& response, int status, const std::string& reason) {
  response.status = status;
  response.set_content(reason, "text/plain; charset=utf-8");
}

// A site that points its own name at this address sends that name as the host, and any site sends its own origin. The
// port is not checked, so that the page works through an SSH tunnel.
bool comes_from_the_page(const Request& request) {
  const std::string host = request.get_header_value("Host"), name = host.substr(0, host.find(':'));
  return (name == "127.0.0.1" || name == "localhost") &&
         (!request.has_header("Origin") || request.get_header_value("Origin") == "http://" + host);
}

// The library's size limit holds only for a plain body of stated length. A form cannot send this type.
bool has_plain_json(const Request& request) {
  return request.get_header_value("Content-Type") == "application/json" && request.has_header("Content-Length") &&
         !request.has_header("Transfer-Encoding") && !request.has_header("Content-Encoding");
}

}  // namespace

struct ReviewServer::State {
  httplib::Server server;
  std::string path = secret_path(), url;
  std::thread listener;
  std::mutex mutex;
  std::atomic<bool> finished = false, stopped = false;

  void guard() {
    server.set_pre_routing_handler([this](const Request& request, Response& response) {
      if (!comes_from_the_page(request) || !request.path.starts_with(path)) {
        refuse(response, 403, "Open the address that `repjudge review` printed.");
      } else if (request.method != "GET" && !has_plain_json(request)) {
        refuse(response, 415, "Send JSON, with its length.");
      } else {
        return httplib::Server::HandlerResponse::Unhandled;
      }
      return httplib::Server::HandlerResponse::Handled;
    });
    server.set_default_headers({{"Content-Security-Policy",
                                 "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                                 "img-src data:; frame-ancestors 'none'"},
                                {"Cache-Control", "no-store"},
                                {"Referrer-Policy", "same-origin"},
                                {"X-Content-Type-Options", "nosniff"}});
    server.set_payload_max_length(most_request_bytes);
    // The unread body of a refused request must not be taken for another request.
    server.set_keep_alive_max_count(1);
    // Browsers open spare connections, and stopping waits for them.
    server.set_keep_alive_timeout(1);
    // The library's default would let a second program listen on the same port.
    server.set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
  }

  void serve(const std::string& name, const std::string& file, const std::string& type) {
    server.Get(path + name, [file, type](const Request&, Response& response) {
      response.set_content(std::string(*embedded_file("web/" + file)), type + "; charset=utf-8");
    });
  }

  void answer(const std::string& name, const std::function<std::string(std::string_view)>& act) {
    server.Post(path + name, [this, act](const Request& request, Response& response) {
      const std::lock_guard lock(mutex);
      if (finished) return refuse(response, 410, "The review has ended.");
      try {
        response.set_content(act(request.body), "application/json");
      } catch (const Error& error) {
        refuse(response, error.kind() == ErrorKind::usage ? 400 : 500, error.what());
      }
    });
  }
};

ReviewServer::ReviewServer(Desk& desk, int port) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.guard();
  state.serve("", "review.html", "text/html");
  for (const char* file : {"theme.css", "review.css"}) state.serve(file, file, "text/css");
  for (const char* file : {"review.js", "review_view.js", "review_words.js"})
    state.serve(file, file, "text/javascript");
  state.answer("overview", [&desk](std::string_view) { return desk.overview(); });
  state.answer("row", [&desk](std::string_view request) { return desk.row(request); });
  state.answer("decide", [&desk](std::string_view request) { return desk.decide(request); });
  state.answer("undo", [&desk](std::string_view) { return desk.undo(); });
  state.answer("finish", [&state](std::string_view) {
    state.finished = true;
    return "{}";
  });

  const std::string host = "127.0.0.1";
  const int bound =
      port == 0 ? state.server.bind_to_any_port(host) : (state.server.bind_to_port(host, port) ? port : -1);
  if (bound < 0) fail(ErrorKind::system, "cannot listen on port {}. Name another with --port.", port);
  state.url = fmt::format("http://{}:{}{}", host, bound, state.path);
  state.listener = std::thread([&state] {
    state.server.listen_after_bind();
    state.stopped = true;
  });
  // Stopping a server that has not begun to run does nothing.
  while (!state.server.is_running() && !state.stopped) std::this_thread::sleep_for(pause);
}

ReviewServer::~ReviewServer() {
  state_->server.stop();
  state_->listener.join();
}

const std::string& ReviewServer::url() const { return state_->url; }

void ReviewServer::wait(Observer& observer) {
  while (!state_->finished && !state_->stopped && !observer.cancelled()) std::this_thread::sleep_for(pause);
  const std::lock_guard lock(state_->mutex);
  state_->finished = true;
}

}  // namespace repjudge
