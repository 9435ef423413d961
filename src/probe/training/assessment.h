#pragma once

#include "probe/training/recipe.h"

namespace repjudge {

// Measures a recipe's held-out grades beside the baselines. Fills in the card's figures and findings.
Diagnostics assess(const Workshop& workshop, const FittedRecipe& fitted, Card& card);

}  // namespace repjudge
