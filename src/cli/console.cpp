#include "cli/console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "base/environment.h"
#include "base/fail.h"
#include "cli/signals.h"

namespace repjudge {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kEraseLine = "\r\033[K";

// Returns errno, or 0.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    if (const ssize_t count = write(descriptor, text.data(), text.size()); count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

std::optional<int> width_of(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 100;
}

bool takes_escapes(int descriptor) { return isatty(descriptor) && environment_variable("TERM") != "dumb"; }

// Messages quote users' files and servers' replies, which must not drive the terminal.
std::string without_controls(std::string_view message) {
  std::string text(message);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, ' ');
  return text;
}

}  // namespace

Console::Console()
    : print_descriptor_(STDOUT_FILENO),
      draws_bar_(takes_escapes(STDERR_FILENO)),
      next_report_(ProgressMeter::Clock::now() + (draws_bar_ ? 200ms : 5s)) {}

Console::~Console() { erase_bar(); }

void Console::divert_printing(bool diverted) { print_descriptor_ = diverted ? STDERR_FILENO : STDOUT_FILENO; }

void Console::progress(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  const auto now = ProgressMeter::Clock::now();
  meter_.record(progress, now);
  if (progress.total && progress.done >= *progress.total) return erase_bar();
  if (now < next_report_) return;
  next_report_ = now + (draws_bar_ ? 100ms : 30s);
  if (draws_bar_) {
    const int width = width_of(STDERR_FILENO).value_or(80) - 1;
    write_all(STDERR_FILENO, std::string(kEraseLine) + without_controls(meter_.bar_line(progress, now, width)));
    bar_shown_ = true;
  } else {
    write_all(STDERR_FILENO, without_controls(meter_.plain_line(progress, now)) + '\n');
  }
}

void Console::notice(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  write_all(STDERR_FILENO, without_controls(message) + '\n');
}

void Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (bar_shown_ && isatty(print_descriptor_)) erase_bar();
  const int code = write_all(print_descriptor_, text);
  if (code == EPIPE) {
    request_stop(SIGPIPE);
    stop_if_cancelled();
  }
  if (code != 0) fail(ErrorKind::system, "cannot write standard output: {}.", std::generic_category().message(code));
}

std::optional<int> Console::terminal_width() { return width_of(print_descriptor_); }

bool Console::shows_colour() { return takes_escapes(print_descriptor_) && !environment_variable("NO_COLOR"); }

bool Console::cancelled() { return stop_signal() != 0; }

void Console::erase_bar() {
  if (std::exchange(bar_shown_, false)) write_all(STDERR_FILENO, kEraseLine);
}

}  // namespace repjudge
