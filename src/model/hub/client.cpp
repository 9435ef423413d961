#include "model/hub/client.h"

#include <algorithm>
#include <charconv>
#include <thread>

#include "base/fail.h"
#include "model/hub/names.h"
#include "net/url.h"

namespace repjudge {
namespace {

using Seconds = HttpRequest::Seconds;

constexpr int patient_tries = 5;
constexpr int most_redirects = 10;
constexpr Seconds longest_wait{300};  // The hub's rate limits reset every five minutes.

std::optional<uint64_t> whole_number(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
  return error == std::errc() && *end == '\0' ? std::optional(number) : std::nullopt;
}

bool worth_retrying(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

// The hub describes a large file in its redirect to the storage, which itself knows neither commit nor checksum.
bool describes_file(const HttpResponse& response) {
  return response.header("x-repo-commit") && response.header("x-linked-etag") && response.header("x-linked-size");
}

std::string etag_of(const HttpResponse& response) {
  std::string etag = response.header("x-linked-etag").value_or(response.header("etag").value_or(""));
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

}  // namespace

HubClient::HubClient(HubSettings settings, std::string repository, Observer& observer)
    : settings_(std::move(settings)), repository_(std::move(repository)), observer_(observer) {
  try {
    origin_ = url_origin(settings_.endpoint);
  } catch (const HttpError&) {
    fail(ErrorKind::usage, "HF_ENDPOINT is not an address. It must start with https:// or http://.");
  }
}

HttpRequest HubClient::request_for(const std::string& revision, const std::string& name) {
  return {.url = fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, repository_, percent_encoded(revision),
                             percent_encoded(name)),
          .headers = {{"Accept-Encoding", "identity"}},
          .body_limit = 1 << 20,
          .cancelled = [this] { return observer_.cancelled(); }};
}

// Follows redirects. The token goes to the endpoint's own scheme, host and port, and nowhere else.
HttpResponse HubClient::send(HttpRequest request) {
  const size_t own_headers = request.headers.size();
  HttpResponse earlier;
  for (int hop = 0; hop <= most_redirects; ++hop) {
    request.headers.resize(own_headers);
    if (!settings_.token.empty() && url_origin(request.url) == origin_) {
      request.headers.emplace_back("Authorization", "Bearer " + settings_.token);
    }
    HttpResponse response = http_.send(request);
    for (const char* name : {"x-repo-commit", "x-linked-etag", "x-linked-size"}) {
      if (const auto value = earlier.header(name)) response.headers[name] = *value;
    }
    if (response.redirect_url.empty()) return response;
    if (request.method == HttpRequest::Method::head && describes_file(response)) {
      response.status = 200;
      return response;
    }
    if (request.url.starts_with("https:") && !url_origin(response.redirect_url).starts_with("https:")) {
      fail(ErrorKind::remote, "{} redirects to an unencrypted address. Check HF_ENDPOINT.", origin_);
    }
    request.url = response.redirect_url;
    earlier = std::move(response);
  }
  fail(ErrorKind::remote, "{} redirects without end. Check HF_ENDPOINT and any proxy.", origin_);
}

template <class Attempt>
HttpResponse HubClient::with_retries(int tries, Attempt attempt) {
  for (failures_ = 0;; ++failures_) {
    std::string problem;
    std::optional<uint64_t> asked_to_wait;
    try {
      HttpResponse response = attempt();
      asked_to_wait = whole_number(response.header("retry-after"));
      const bool too_long = Seconds(asked_to_wait.value_or(0)) > longest_wait;
      if (!worth_retrying(response.status) || failures_ + 1 >= tries || too_long) return response;
      problem = fmt::format("{} answered HTTP {}", origin_, response.status);
    } catch (const HttpError& error) {
      problem = error.what();
      if (!error.transient() || failures_ + 1 >= tries) {
        fail(ErrorKind::remote,
             "cannot get {}: {}. Check the network or HF_ENDPOINT; a download goes on where it stopped.", repository_,
             problem);
      }
    }
    const Seconds pause(asked_to_wait ? *asked_to_wait : 0.25 * (1 << failures_));
    observer_.notice(fmt::format("{}. Trying again in {} s.", problem, pause.count()));
    wait(pause);
  }
}

void HubClient::wait(Seconds time) {
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
    observer_.stop_if_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
}

void HubClient::refuse(const HttpResponse& response, const std::string& revision, const std::string& name) const {
  const std::string code = response.header("x-error-code").value_or("");
  if (code == "RevisionNotFound")
    fail(ErrorKind::model, "{} has no revision {} at {}.", repository_, revision, origin_);
  if (code == "GatedRepo") {
    fail(ErrorKind::remote, "{0} is gated. Accept its terms at {1}/{0}, then set HF_TOKEN.", repository_, origin_);
  }
  if (code == "RepoNotFound" || response.status == 401 || response.status == 403) {
    fail(ErrorKind::remote,
         "{} is not a folder, and {} does not have it or does not let you read it (HTTP {}). Check the name{}.",
         repository_, origin_, response.status,
         settings_.token.empty() ? ", and set HF_TOKEN if it is private" : " and your token");
  }
  fail(ErrorKind::remote, "{} answered HTTP {} for {} of {}. Try again later.", origin_, response.status, name,
       repository_);
}

std::optional<RemoteFile> HubClient::describe(const std::string& revision, const std::string& name, Patience patience) {
  const bool patient = patience == Patience::retry;
  HttpRequest request = request_for(revision, name);
  request.method = HttpRequest::Method::head;
  request.deadline = patient ? settings_.metadata_timeout : std::min(settings_.metadata_timeout, Seconds(3));
  const HttpResponse response = with_retries(patient ? patient_tries : 1, [&] { return send(request); });
  if (response.status == 404 && response.header("x-error-code").value_or("EntryNotFound") == "EntryNotFound") {
    return std::nullopt;
  }
  if (!response.ok()) refuse(response, revision, name);

  const auto size =
      whole_number(response.header(response.header("x-linked-size") ? "x-linked-size" : "content-length"));
  RemoteFile file{name, response.header("x-repo-commit").value_or(""), etag_of(response), size.value_or(0)};
  if (!size || !is_commit(file.commit) || !is_plain_name(file.etag)) {
    fail(ErrorKind::remote, "{} gave no valid commit, checksum and size for {} of {}. Check HF_ENDPOINT and any proxy.",
         origin_, name, repository_);
  }
  if (is_commit(revision) && file.commit != revision) {
    fail(ErrorKind::remote, "{} offers commit {} of {}, but {} is needed. Check HF_ENDPOINT.", origin_, file.commit,
         repository_, revision);
  }
  return file;
}

void HubClient::download(const RemoteFile& file, File& partial) {
  const std::string task = "Downloading " + file.name;
  uint64_t done = partial.size();
  uint64_t furthest = done;
  bool first_bytes = true;

  const auto receive = [&](const HttpResponse& head, std::string_view bytes) {
    if (std::exchange(first_bytes, false)) {
      if (head.status != 206) {  // The server ignored the range.
        partial.truncate(done = 0);
      } else if (!head.header("content-range").value_or("").starts_with(fmt::format("bytes {}-", done))) {
        partial.truncate(done = 0);
        throw HttpError(HttpError::Cause::broken, fmt::format("the server sent the wrong part of {}", file.name));
      }
    }
    if (bytes.size() > file.size - done) {
      partial.truncate(0);
      fail(ErrorKind::remote, "{} of {} is longer than the {} bytes announced. Check HF_ENDPOINT and any proxy.",
           file.name, repository_, file.size);
    }
    partial.write(bytes);
    done += bytes.size();
    if (done > furthest) failures_ = 0;
    furthest = std::max(furthest, done);
    observer_.progress({.task = task, .unit = "bytes", .done = done, .total = file.size});
  };

  // Each try starts at the endpoint again, because the storage's signed address expires.
  const HttpResponse response = with_retries(patient_tries, [&] {
    if (done == file.size) return HttpResponse{.status = 200};
    HttpRequest request = request_for(file.commit, file.name);
    if (done > 0) request.headers.emplace_back("Range", fmt::format("bytes={}-", done));
    request.stall_timeout = settings_.stall_timeout;
    request.on_body = receive;
    first_bytes = true;
    HttpResponse reply = send(std::move(request));
    if (reply.status == 416) partial.truncate(done = 0);
    if ((reply.ok() || reply.status == 416) && done < file.size) {
      throw HttpError(HttpError::Cause::broken,
                      fmt::format("{} ended after {} of {} bytes", file.name, done, file.size));
    }
    return reply;
  });
  if (!response.ok()) refuse(response, file.commit, file.name);
}

}  // namespace repjudge
