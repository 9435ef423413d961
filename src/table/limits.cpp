#include "table/limits.h"

#include "base/fail.h"

namespace repjudge {

void fail_for_long_row(std::string_view where) {
  fail(ErrorKind::input,
       "{}: a row is longer than the limit of {} MiB. Shorten it, or look for a quote or bracket that is never closed.",
       where, limits::row_bytes >> 20);
}

void fail_for_too_many_columns(std::string_view where) {
  fail(ErrorKind::input, "{}: more columns than the limit of {}.", where, limits::columns);
}

void fail_for_unpacking(std::string_view file) {
  fail(ErrorKind::input,
       "{} unpacks past the limit: over {} GiB and over {} times its size. If that is right, save it unpacked.", file,
       limits::unpacked_bytes >> 30, limits::packing_ratio);
}

}  // namespace repjudge
