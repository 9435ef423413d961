#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "repjudge/error.h"

namespace repjudge {

// Each target defines this. It may refuse its input with an Error; any other exception is a finding.
void fuzz(std::string_view input);

inline void expect(bool holds) {
  if (!holds) std::abort();
}

}  // namespace repjudge

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    repjudge::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const repjudge::Error&) {
    return 0;
  }
  return 0;
}
