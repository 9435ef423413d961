#include "net/http.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/fail.h"
#include "net/transfer.h"

namespace repjudge {

std::optional<std::string> HttpResponse::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? std::nullopt : std::optional(found->second);
}

// One thread runs every transfer. A libcurl loop for each sender would cost three descriptors a request, which at 256
// requests nears the usual limit of 1,024, and would share neither connections nor looked-up names.
class HttpClient::Driver {
 public:
  Driver() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (started == CURLE_OK) multi_.reset(curl_multi_init());
    if (!multi_) fail(ErrorKind::system, "libcurl cannot start.");
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 512L);
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  // Returns once the driver has let go of `handle`: with its result, or with none if it was cancelled.
  std::optional<CURLcode> perform(CURL* handle, const std::function<bool()>& cancelled) {
    Waiter waiter{.handle = handle};
    curl_easy_setopt(handle, CURLOPT_PRIVATE, &waiter);
    std::unique_lock lock(mutex_);
    arrivals_.push_back(&waiter);
    curl_multi_wakeup(multi_.get());

    const auto released = [&] { return waiter.released; };
    std::exception_ptr failure;
    for (bool give_up = false; !give_up;) {
      if (waiter.changed.wait_for(lock, std::chrono::milliseconds(50), released)) return waiter.result;
      lock.unlock();
      try {
        give_up = cancelled && cancelled();
      } catch (...) {
        failure = std::current_exception();
        give_up = true;
      }
      lock.lock();
    }
    if (!waiter.released) departures_.push_back(&waiter);
    curl_multi_wakeup(multi_.get());
    waiter.changed.wait(lock, released);
    if (failure) std::rethrow_exception(failure);
    return waiter.result;
  }

 private:
  struct Waiter {
    CURL* handle;
    std::condition_variable changed;
    bool released = false;
    std::optional<CURLcode> result;
  };

  void run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
    while (!stop.stop_requested()) {
      int running = 0;
      curl_multi_perform(multi_.get(), &running);
      update_waiters();
      curl_multi_poll(multi_.get(), nullptr, 0, 1000, nullptr);
    }
  }

  void update_waiters() {
    const std::lock_guard lock(mutex_);
    for (Waiter* waiter : std::exchange(arrivals_, {})) {
      if (curl_multi_add_handle(multi_.get(), waiter->handle) != CURLM_OK) release(*waiter, CURLE_OUT_OF_MEMORY);
    }
    int queued = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &queued)) {
      void* waiter = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &waiter);
      release(*static_cast<Waiter*>(waiter), message->data.result);
    }
    while (!departures_.empty()) release(*departures_.back(), std::nullopt);
  }

  void release(Waiter& waiter, std::optional<CURLcode> result) {
    curl_multi_remove_handle(multi_.get(), waiter.handle);
    std::erase(departures_, &waiter);
    waiter.result = result;
    waiter.released = true;
    waiter.changed.notify_one();
  }

  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{nullptr, curl_multi_cleanup};
  std::mutex mutex_;
  std::vector<Waiter*> arrivals_, departures_;
  std::jthread thread_;
};

HttpClient::HttpClient() : driver_(std::make_unique<Driver>()) {}

HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request) {
  Transfer transfer(request);
  const std::optional<CURLcode> result = driver_->perform(transfer.handle(), request.cancelled);
  if (!result) fail(ErrorKind::cancelled, "stopped");
  return transfer.finish(*result);
}

}  // namespace repjudge
