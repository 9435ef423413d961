#include "probe/probe.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/embedded.h"
#include "base/fail.h"
#include "base/file.h"
#include "probe/probe_parts.h"

namespace repjudge {
namespace {

namespace fs = std::filesystem;

// Far above any probe, and below most checkpoints, which are safetensors files too.
constexpr uint64_t largest_probe_megabytes = 256;

std::optional<std::string_view> built_in_probe(const std::string& name) {
  return embedded_file(fmt::format("probes/{}.probe", name));
}

}  // namespace

ReadingPlan Probe::plan(size_t prompt) const {
  return linear ? linear_plan(prompts[prompt], linear->layers) : paper_plan(prompts[prompt], paper[prompt].layers());
}

int Probe::depth() const {
  int deepest = 0;
  for (size_t prompt = 0; prompt < prompts.size(); ++prompt)
    deepest = std::max(deepest, plan(prompt).request.layers.back());
  return deepest;
}

bool names_a_probe(const std::string& name_or_path) {
  const fs::path extension = fs::path(name_or_path).extension();
  return built_in_probe(name_or_path) || extension == ".probe" || extension == ".safetensors";
}

std::shared_ptr<const Probe> load_probe(const std::string& name_or_path) {
  if (const auto bytes = built_in_probe(name_or_path))
    return std::make_shared<Probe>(parse_probe(*bytes, name_or_path));
  if (std::error_code ignored; !fs::is_regular_file(name_or_path, ignored)) {
    fail(ErrorKind::usage, "no probe \"{}\". Name a file made by `repjudge train`, or a built-in probe: {}.",
         name_or_path, fmt::join(embedded_names("probes"), ", "));
  }
  if (File(name_or_path).size() >> 20 >= largest_probe_megabytes) {
    fail(ErrorKind::model, "{} is too large to be a probe: the limit is {} MB. Name a file made by `repjudge train`.",
         name_or_path, largest_probe_megabytes);
  }
  return std::make_shared<Probe>(parse_probe(read_file(name_or_path), name_or_path));
}

const Rubric& rubric_of(const Probe& probe) { return probe.rubric; }

bool reads_references(const Probe& probe) { return probe.prompts.front().before_reference.has_value(); }

}  // namespace repjudge
