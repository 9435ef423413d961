#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

struct archive;

namespace repjudge {

// A zip file that appears only when whole. It holds no dates, so the same parts give the same bytes.
class ZipWriter {
 public:
  explicit ZipWriter(const std::string& path);

  void start_part(const char* name);
  void write(std::string_view bytes);
  void finish();

 private:
  void check(bool succeeded) const;

  AtomicFile file_;
  std::exception_ptr failure_;
  uint64_t unpacked_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> zip_;
};

}  // namespace repjudge
