#pragma once

#include <filesystem>
#include <string>

#include "net/http.h"

namespace repjudge {

// The HF_* variables, resolved as huggingface_hub resolves them.
struct HubSettings {
  std::filesystem::path cache;
  std::string endpoint;  // Without a final slash.
  std::string token;
  bool offline = false;
  HttpRequest::Seconds metadata_timeout, stall_timeout;

  static HubSettings from_environment();
};

}  // namespace repjudge
