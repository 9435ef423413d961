#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "grade/grader.h"
#include "repjudge/common_options.h"

namespace repjudge {

// A trained read-out of a backbone's hidden states, with its prompt, rubric and card. It is defined in probe_parts.h.
struct Probe;

inline constexpr std::string_view default_probe = "reasoning";

// Whether this names a built-in probe, or a file that by its extension or first bytes is meant to be a probe.
bool names_a_probe(const std::string& name_or_path);
// A built-in probe's name, or a file. It checks the whole file, and loads no backbone.
std::shared_ptr<const Probe> load_probe(const std::string& name_or_path);

const Rubric& rubric_of(const Probe& probe);
// Such a probe gives a row that has no reference an error and no score.
bool reads_references(const Probe& probe);
// What the probe was trained on and how far it can be trusted: for people, and as one JSON object.
std::string card_text(const Probe& probe);
std::string card_json(const Probe& probe);

// Grades each example's `response`, and ignores `rival`. The backbone is opened by the first call of grade().
std::unique_ptr<Grader> make_probe_grader(std::shared_ptr<const Probe> probe, const ComputeOptions& options);

}  // namespace repjudge
