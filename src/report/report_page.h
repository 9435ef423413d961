#pragma once

#include <string>
#include <vector>

#include "report/findings.h"

namespace repjudge {

// The page that `report` writes. `remarks` say how the file was read.
std::string report_page(const std::string& title, const Findings& findings, const std::vector<std::string>& remarks);

}  // namespace repjudge
