#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "table/codec.h"
#include "table/destination.h"

namespace repjudge {

// Text on its way to standard output, or to a file that is packed as its name says and appears only when whole.
class OutputStream {
 public:
  explicit OutputStream(const Destination& destination);

  // Append to it, then call end_row().
  std::string& text() { return text_; }
  void end_row() {
    if (text_.size() >= block_bytes) send(false);
  }
  void flush();
  void finish();

 private:
  static constexpr size_t block_bytes = 1 << 17;

  void send(bool last);

  Observer& observer_;
  std::optional<AtomicFile> file_;
  std::unique_ptr<Codec> packer_;
  std::string text_;
};

}  // namespace repjudge
