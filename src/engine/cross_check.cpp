#include "engine/cross_check.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.h"
#include "engine/forward.h"

namespace repjudge {
namespace {

// Every block runs the same kernels, so a few are enough.
constexpr int kBlocks = 3;

// bf16 gives under 0.02, and int8 rounds about three times as coarsely. A wrong kernel gives about 1.
constexpr double tolerance_of(Precision precision) { return precision == Precision::int8 ? 0.15 : 0.05; }

struct Results {
  std::vector<float> tokens, pooled, entropy;
};

Results results_on(Backend& backend, const StoredModel& model, const Batch& batch, Observer& observer) {
  std::vector<TokenSpan> each_token(batch.tokens.size());
  for (size_t token = 0; token < each_token.size(); ++token) each_token[token] = {token, token + 1};
  const FeatureRequest request{.layers = {std::min<int>(kBlocks, model.blocks.size())}, .attention_entropy = true};
  Results results;
  const auto take = [&] {
    results.tokens = copy_of(backend.pool(each_token, request.poolings));
    results.pooled = copy_of(backend.pool(std::array{TokenSpan{10, batch.tokens.size()}},
                                          std::array{Pooling::mean, Pooling::last, Pooling::min, Pooling::max}));
    if (!model.blocks.empty()) results.entropy = copy_of(backend.entropy());
  };
  run_forward(backend, model, batch, request, take, observer);
  return results;
}

// Averaged over rows, so that one with huge activations cannot hide the others.
double relative_error(std::span<const float> got, std::span<const float> expected, size_t width) {
  double error = 0;
  for (size_t start = 0; start < expected.size(); start += width) {
    double difference = 0, size = 1e-30;
    for (size_t i = start; i < start + width; ++i) {
      difference += std::pow(got[i] - expected[i], 2);
      size += std::pow(expected[i], 2);
    }
    error += std::sqrt(difference / size) * static_cast<double>(width) / static_cast<double>(expected.size());
  }
  return error;
}

}  // namespace

void cross_check(Backend& suspect, Precision precision, Backend& trusted, const StoredModel& model,
                 Observer& observer) {
  // A prefix, a parent, and a child that is longer than a tile of queries or of a product.
  const std::vector<int32_t> tokens = arbitrary_tokens(model.config(), 160);
  Prefix prefix;
  extend_prefix(trusted, model, std::span(tokens).first(3), prefix, observer);
  Batch batch{.prefix = &prefix};
  batch.add(std::span(tokens).subspan(20), batch.add(std::span(tokens).subspan(3, 17)));

  const Results got = results_on(suspect, model, batch, observer),
                expected = results_on(trusted, model, batch, observer);
  const size_t width = model.config().hidden;
  for (const double error :
       {relative_error(got.tokens, expected.tokens, width), relative_error(got.pooled, expected.pooled, width),
        relative_error(got.entropy, expected.entropy, expected.entropy.size())}) {
    if (error < tolerance_of(precision)) continue;
    fail(ErrorKind::system,
         "the GPU and the CPU disagree on a test input (relative error {:.3f}), so the GPU's scores cannot be trusted. "
         "Use --device cpu, and report this with the output of nvidia-smi.",
         error);
  }
}

}  // namespace repjudge
