#include "learn/minimize.h"

#include <lbfgs.h>

#include <algorithm>
#include <cmath>
#include <new>

namespace repjudge {
namespace {

struct Problem {
  const Objective& objective;
  size_t size;
  double small_gradient;
};

double evaluate(void* instance, const double* parameters, double* gradient, int padded_size, double /*step*/) {
  const auto& problem = *static_cast<const Problem*>(instance);
  std::fill(gradient + problem.size, gradient + padded_size, 0);
  return problem.objective({parameters, problem.size}, {gradient, problem.size});
}

int is_enough(void* instance, const double* /*parameters*/, const double* gradient, double /*loss*/, double /*norm*/,
              double /*gradient_norm*/, double /*step*/, int size, int /*iteration*/, int /*evaluations*/) {
  const double small = static_cast<const Problem*>(instance)->small_gradient;
  return std::all_of(gradient, gradient + size, [small](double part) { return std::abs(part) <= small; });
}

}  // namespace

std::vector<double> minimize(const Objective& objective, std::vector<double> start, Stopping stopping) {
  Problem problem{objective, start.size(), stopping.gradient};
  start.resize((problem.size + 15) / 16 * 16);  // The library's SSE builds refuse other sizes.
  lbfgs_parameter_t settings;
  lbfgs_parameter_init(&settings);
  settings.epsilon = 0;
  settings.max_iterations = stopping.iterations;
  settings.max_linesearch = 20;
  // Any other status leaves the best point so far in `start`.
  const int status = lbfgs(start.size(), start.data(), nullptr, evaluate, is_enough, &problem, &settings);
  if (status == LBFGSERR_OUTOFMEMORY) throw std::bad_alloc();
  start.resize(problem.size);
  return start;
}

}  // namespace repjudge
