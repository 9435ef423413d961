#include "base/version.h"

namespace repjudge {

std::string_view version() { return REPJUDGE_VERSION; }

}  // namespace repjudge
