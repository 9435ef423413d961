#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "learn/novelty.h"
#include "probe/card.h"
#include "probe/linear_readout.h"
#include "probe/paper_readout.h"
#include "probe/score_map.h"

namespace repjudge {

struct Probe {
  std::string backbone, revision, content_hash;
  Rubric rubric;
  Card card;
  std::vector<ScoreMap> score_maps;  // One for each aspect.

  // The fast recipe has one prompt and `linear`. The paper's has a prompt and a read-out for each aspect.
  std::vector<Prompt> prompts;
  std::optional<LinearReadout> linear;
  std::vector<PaperReadout> paper;

  Novelty novelty;            // Of the mean state at the deepest layer that one prompt is read to.
  size_t novelty_prompt = 0;  // Which prompt.
  // Odd training rows can stretch the novelty's limit past another language, so script is checked too.
  bool knows_ideographs = false;

  std::string_view recipe() const { return linear ? "fast" : "paper"; }
  ReadingPlan plan(size_t prompt) const;
  int depth() const;
};

// Name and value pairs that say what the probe is.
TextTable probe_facts(const Probe& probe);

// The probe's file. The same probe gives the same bytes.
std::string probe_bytes(const Probe& probe);
// `origin` is what errors call the bytes.
Probe parse_probe(std::string_view bytes, const std::string& origin);

}  // namespace repjudge
