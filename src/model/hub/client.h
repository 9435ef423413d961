#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file.h"
#include "model/hub/settings.h"
#include "net/http.h"
#include "repjudge/observer.h"

namespace repjudge {

struct RemoteFile {
  std::string name;
  std::string commit;
  std::string etag;  // SHA-256 of a large file, git's SHA-1 of a small one. Safe as a file name.
  uint64_t size = 0;
};

// The requests for one repository. It knows nothing of the cache.
class HubClient {
 public:
  enum class Patience {
    retry,
    ask_once,  // And briefly, because a cached copy can stand in.
  };

  HubClient(HubSettings settings, std::string repository, Observer& observer);

  // Nothing if the repository has no such file.
  std::optional<RemoteFile> describe(const std::string& revision, const std::string& name, Patience patience);
  // Appends what `partial` lacks of the file.
  void download(const RemoteFile& file, File& partial);

 private:
  HttpRequest request_for(const std::string& revision, const std::string& name);
  HttpResponse send(HttpRequest request);
  template <class Attempt>
  HttpResponse with_retries(int tries, Attempt attempt);
  void wait(HttpRequest::Seconds time);
  [[noreturn]] void refuse(const HttpResponse& response, const std::string& revision, const std::string& name) const;

  HubSettings settings_;
  std::string repository_, origin_;
  Observer& observer_;
  HttpClient http_;
  int failures_ = 0;  // Since the last sign of progress.
};

}  // namespace repjudge
