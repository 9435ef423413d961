#pragma once

#include <string>

#include "probe/training/training.h"

namespace repjudge {

// The probe's card and plots, as HTML.
std::string training_page(const Training& training);

}  // namespace repjudge
