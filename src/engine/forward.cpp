#include "engine/forward.h"

#include <atomic>

namespace repjudge {
namespace {

void run_block(Backend& backend, int block, std::span<const Slice> slices, bool with_entropy,
               std::vector<float>* projections, Observer& observer) {
  for (const Slice& slice : slices) {
    observer.stop_if_cancelled();
    backend.normalize_and_project_qkv(block, slice);
    if (projections != nullptr) backend.copy_projections(block, slice, *projections);
    backend.attend(block, slice, with_entropy);
    backend.add_attention_output(block, slice);

    backend.normalize_and_gate(block, slice);
    backend.add_mlp_output(block, slice);
  }
}

}  // namespace

void run_forward(Backend& backend, const StoredModel& model, const Batch& batch, const FeatureRequest& request,
                 const std::function<void()>& at_layer, Observer& observer) {
  const std::vector<Slice> slices = slices_of(batch, backend.slice_tokens());
  backend.embed(batch);
  int blocks_run = 0;
  for (const int layer : request.layers) {
    for (; blocks_run < layer; ++blocks_run) {
      run_block(backend, blocks_run, slices, request.attention_entropy && blocks_run + 1 == layer, nullptr, observer);
    }
    if (layer == model.config().layers) backend.normalize_residual();
    at_layer();
  }
}

void extend_prefix(Backend& backend, const StoredModel& model, std::span<const int32_t> tokens, Prefix& prefix,
                   Observer& observer) {
  if (tokens.empty()) return;
  Batch batch{.prefix = &prefix};
  batch.add(tokens);
  const std::vector<Slice> slices = slices_of(batch, backend.slice_tokens());
  static std::atomic<uint64_t> made = 0;
  Prefix longer{prefix.length + tokens.size(), ++made, prefix.projections};
  longer.projections.resize(model.blocks.size());
  backend.embed(batch);
  for (size_t block = 0; block < model.blocks.size(); ++block) {
    run_block(backend, static_cast<int>(block), slices, false, &longer.projections[block], observer);
  }
  prefix = std::move(longer);
}

void read_balancing_sample(Backend& backend, const StoredModel& model, Observer& observer) {
  // A model's large channels are large whatever it reads, so arbitrary tokens serve as well as text does.
  constexpr int kSampleTokens = 24;
  Prefix unused;
  extend_prefix(backend, model, arbitrary_tokens(model.config(), kSampleTokens), unused, observer);
}

}  // namespace repjudge
