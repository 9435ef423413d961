#pragma once

#include <span>

#include "distill/quick_fit.h"
#include "probe/probe_parts.h"

// Training refuses an aspect that nearly every row passes, or fails. Real rubrics have them, safety for one, and a
// total needs every aspect. So they are left out of training and fitted afterwards, on the layers that the others
// chose.
namespace repjudge {

// Whether training would take this aspect.
bool has_both_classes(std::span<const Lesson> lessons, const Rubric& rubric, size_t aspect);

// `probe` has some of the rubric's aspects, in order. The coursework's design holds the probe's features.
void add_rare_aspects(Probe& probe, const Rubric& rubric, const Coursework& work);

}  // namespace repjudge
