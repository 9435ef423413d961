#include "repjudge/serve.h"

#include <algorithm>
#include <filesystem>
#include <future>
#include <list>

#include "base/environment.h"
#include "base/fail.h"
#include "base/wording.h"
#include "repjudge/verb.h"
#include "server/api.h"
#include "server/connection.h"
#include "table/text.h"

namespace repjudge {
namespace {

using namespace server;
using namespace std::chrono_literals;

// Each has a thread. This stays under the usual limit of 1,024 open files.
constexpr size_t kMostConnections = 900;
constexpr auto kStopCheckInterval = 50ms;

void check(const ServeOptions& options) {
  if (options.port < 0 || options.port > UINT16_MAX) {
    fail(ErrorKind::usage, "--port is {}. Give a number from 0 to {}.", options.port, UINT16_MAX);
  }
  if (std::min({options.batch_tokens, options.queue_tokens, options.max_body_bytes}) < 1) {
    fail(ErrorKind::usage, "--batch-tokens, --queue-tokens and --max-body-bytes must be at least 1.");
  }
}

std::vector<ServedProbe> load_probes(const ServeOptions& options, Observer& observer) {
  const ScorerOptions scoring{options.compute, options.backbone, options.columns.turns, options.explain};
  std::vector<ServedProbe> probes;
  for (const std::string& path : options.probes) {
    const std::string name = std::filesystem::path(path).stem();
    if (std::ranges::count(probes, name, &ServedProbe::name) > 0) {
      fail(ErrorKind::usage, "two probes would both be served as \"{}\". Rename one file.", name);
    }
    probes.push_back({name, std::make_unique<Scorer>(probe_file(path), scoring)});
  }
  for (const ServedProbe& probe : probes) probe.scorer->load(observer);
  return probes;
}

// The clients that are connected. Destroying it waits for the requests that they have begun.
class Clients {
 public:
  Clients(Api& api, uint64_t max_body_bytes) : api_(api), max_body_bytes_(max_body_bytes) {}
  ~Clients() { stopping_ = true; }

  void admit(Socket socket) {
    threads_.remove_if([](const auto& thread) { return thread.wait_for(0s) == std::future_status::ready; });
    auto client = std::make_shared<Socket>(std::move(socket));
    if (threads_.size() < kMostConnections && start(client)) return;
    const Reply reply = overloaded("too many connections are open. Try again shortly.");
    api_.count({}, reply, 0);
    turn_away(*client, reply);
  }

 private:
  // False if the system has no more threads to give.
  bool start(const std::shared_ptr<Socket>& client) {
    try {
      threads_.push_back(std::async(std::launch::async, [this, client]() mutable {
        // The future keeps this function, and must not keep the connection open with it.
        const Socket socket = std::move(*client);
        converse(socket, api_, max_body_bytes_, stopping_);
      }));
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  Api& api_;
  uint64_t max_body_bytes_;
  std::atomic<bool> stopping_ = false;
  std::list<std::future<void>> threads_;
};

void listen_until_cancelled(Socket listener, Clients& clients, Observer& observer) {
  listener.listen();
  observer.notice(fmt::format("Listening on {}", listener.url()));
  while (!observer.cancelled()) {
    if (auto client = listener.accept(Clock::now() + kStopCheckInterval)) clients.admit(*std::move(client));
  }
  // Clients in the backlog believe that they are connected, and may have sent a request.
  for (const auto end = Clock::now() + 1s; Clock::now() < end;) {
    auto client = listener.accept(Clock::now());
    if (!client) break;
    clients.admit(*std::move(client));
  }
}

}  // namespace

void ServeOptions::declare(OptionList& options) {
  options.insert(
      options.end(),
      {{"probe", &probes, "A built-in probe's name, or a file; repeat it to serve several", "NAME|FILE"},
       {"host", &host, "Where to listen. Any address but loopback needs a key in REPJUDGE_API_KEY", "ADDRESS"},
       {"port", &port, "The port; 0 takes any that is free", "N"},
       {"batch-tokens", &batch_tokens, "How many tokens of waiting rows are scored together", "N"},
       {"queue-tokens", &queue_tokens, "How many tokens may wait; past that, requests get 429", "N"},
       {"max-body-bytes", &max_body_bytes, "The largest request; past that, it gets 413", "N"},
       {"explain", &explain, "Give each sentence's share of each score"},
       {"backbone", &backbone, "Where the probe's backbone is, if its folder has moved", "FOLDER"}});
  columns.declare(options);
  compute.declare(options);
}

Summary serve(const ServeOptions& options, Observer& observer) {
  check(options);
  const std::string key(without_outer_blanks(environment_variable(key_variable).value_or("")));
  Socket listener = Socket::bind(options.host, options.port);
  if (key.empty() && !listener.is_loopback()) {
    fail(ErrorKind::usage, "other machines can reach --host {}, so it needs an API key. Set {}.", options.host,
         key_variable);
  }

  Api api(options, load_probes(options, observer), key, observer);
  {
    Clients clients(api, options.max_body_bytes);
    listen_until_cancelled(std::move(listener), clients, observer);
    observer.notice("Stopping, once the open requests are answered.");
  }
  const uint64_t requests = api.metrics().requests(), rows = api.metrics().rows();
  return {.lines = {fmt::format("Answered {}, with {}.", counted(requests, "request"), counted(rows, "row"))},
          .json = fmt::format(R"({{"requests": {}, "rows": {}}})", requests, rows)};
}

Verb serve_verb() { return make_verb("serve", "Score rows over HTTP", serve); }

}  // namespace repjudge
