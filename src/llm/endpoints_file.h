#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "llm/endpoint.h"

namespace repjudge {

struct ListedEndpoint {
  Endpoint endpoint;  // Without its address and key.
  std::string base_url;
};

// A TOML file with one table for each endpoint.
std::vector<ListedEndpoint> read_endpoints_file(const std::filesystem::path& path);

}  // namespace repjudge
