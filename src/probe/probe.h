#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "grade/grader.h"
#include "repjudge/common_options.h"
#include "repjudge/defaults.h"

namespace repjudge {

// A trained read-out of a backbone's hidden states, with its prompt, rubric and card. It is defined in probe_parts.h.
struct Probe;

// On a row that is unlike the probe's training data.
inline constexpr std::string_view unfamiliar_flag = "unfamiliar";

// Whether this names a built-in probe, or a file that by its extension is meant to be a probe.
bool names_a_probe(const std::string& name_or_path);
// A built-in probe's name, or a file. It checks the whole file, and loads no backbone.
std::shared_ptr<const Probe> load_probe(const std::string& name_or_path);

const Rubric& rubric_of(const Probe& probe);
// Such a probe gives a row that has no reference an error and no score.
bool reads_references(const Probe& probe);
// What the probe was trained on and how far it can be trusted: for people, and as one JSON object.
std::string card_text(const Probe& probe);
std::string card_json(const Probe& probe);

struct ScoringSettings {
  bool explain = false;  // Adds the note column "explanation".
  std::string backbone;  // Where the probe's backbone is now, if it has moved.
};

// Grades each example's `response`, and ignores `rival`. The backbone is opened by the first call of grade().
std::unique_ptr<Grader> make_probe_grader(std::shared_ptr<const Probe> probe, const ComputeOptions& options,
                                          const ScoringSettings& settings = {});

}  // namespace repjudge
