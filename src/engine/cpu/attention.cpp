#include "engine/cpu/attention.h"

#include <algorithm>

#include "base/fail.h"
#include "engine/rope_angles.h"

namespace repjudge {

Attention::Attention(const StoredModel& model, AttentionKernels kernels, ThreadPool& threads)
    : model_(model),
      kernels_(kernels),
      threads_(threads),
      head_size_(model.config().head_size),
      padded_size_(round_up(head_size_, 32)),
      gain_(kLargestHead) {
  if (head_size_ > kLargestHead || head_size_ % 2 != 0) {
    fail(ErrorKind::model, "{} has heads of {} numbers. Use a backbone whose head_dim is even, and at most {}.",
         model.checkpoint->name(), head_size_, kLargestHead);
  }
}

void Attention::start(const Batch& batch) {
  batch_ = &batch;
  first_slots_.clear();
  slots_ = round_up(batch.prefix->length, 2);
  for (const Segment& segment : batch.segments) {
    first_slots_.push_back(slots_);
    slots_ += round_up(segment.length, 2);
  }
  slots_ += kPieceUnit;  // The last tile of keys reads past them.
  const size_t heads = model_.config().key_heads;
  keys_.reserve(heads * slots_ * padded_size_ / kernels_.numbers_per_word);
  values_.reserve(heads * slots_ * padded_size_ / kernels_.numbers_per_word);
  factors_.reserve(heads * slots_ * kKeyFactors);
  extend_angles(batch.positions());
}

void Attention::extend_angles(size_t positions) {
  if (positions <= angle_positions_) return;
  angle_positions_ = std::max(positions, 2 * angle_positions_);
  angles_.reserve(angle_positions_ * head_size_);
  fill_rope_angles(model_.config(), {angles_.data(), angle_positions_ * head_size_}, threads_);
}

HeadRecipe Attention::recipe(const std::vector<float>& gain) {
  std::ranges::copy(gain, gain_.data());
  return {head_size_, padded_size_, gain.empty() ? nullptr : gain_.data(), model_.config().norm_epsilon,
          angles_.data()};
}

KeyStore Attention::store_of(size_t key_head) const {
  const size_t words = key_head * slots_ * padded_size_ / kernels_.numbers_per_word;
  return {keys_.data() + words, values_.data() + words, factors_.data() + key_head * slots_ * kKeyFactors};
}

void Attention::store_keys(int block, const Slice& slice, MatrixView<float> projections) {
  std::vector<std::pair<TokenRun, SlotRange>> runs;
  const auto add_runs = [&](TokenRun tokens, SlotRange slots) {
    for (size_t done = 0; done < slots.count; done += kPieceUnit) {
      runs.emplace_back(TokenRun{tokens.projections + done * tokens.stride, tokens.stride, tokens.position + done},
                        SlotRange{slots.first + done, std::min(kPieceUnit, slots.count - done)});
    }
  };
  if (const Prefix& prefix = *batch_->prefix; slice.first == 0 && prefix.length > 0) {
    prefix_projections_.reserve(prefix.projections[block].size());
    std::ranges::copy(prefix.projections[block], prefix_projections_.data());
    add_runs({prefix_projections_.data(), model_.qkv_width(), 0}, {0, prefix.length});
  }
  for (const Piece& piece : slice.pieces) {
    const Segment& segment = batch_->segments[piece.segment];
    add_runs({projections.row(segment.first + piece.offset - slice.first), projections.stride,
              segment.position + piece.offset},
             {first_slots_[piece.segment] + piece.offset, piece.length});
  }

  const HeadRecipe key_recipe = recipe(model_.blocks[block].key_norm);
  const size_t query_heads = model_.config().query_heads, key_heads = model_.config().key_heads;
  threads_.for_each(runs.size() * key_heads, [&](size_t task, int /*worker*/) {
    auto [tokens, slots] = runs[task / key_heads];
    const size_t head = task % key_heads;
    tokens.projections += (query_heads + head) * head_size_;
    kernels_.store_keys(key_recipe, tokens, key_heads * head_size_, slots, store_of(head));
  });
}

void Attention::attend(int block, const Slice& slice, MatrixView<float> projections, MatrixView<float> out,
                       float* entropy) {
  store_keys(block, slice, projections);

  const size_t query_heads = model_.config().query_heads, key_heads = model_.config().key_heads;
  const size_t group = query_heads / key_heads;
  struct Task {
    const Piece* piece;
    size_t key_head, first_query;
  };
  std::vector<Task> tasks;
  for (const Piece& piece : slice.pieces) {
    for (size_t key_head = 0; key_head < key_heads; ++key_head) {
      for (size_t query = 0; query < piece.length * group; query += kernels_.panel_queries) {
        tasks.push_back({&piece, key_head, query});
      }
    }
  }

  const HeadRecipe query_recipe = recipe(model_.blocks[block].query_norm);
  threads_.for_each(tasks.size(), [&](size_t index, int /*worker*/) {
    const auto [piece, key_head, first_query] = tasks[index];
    const Segment& segment = batch_->segments[piece->segment];
    const size_t token = segment.first + piece->offset, head = key_head * group;
    const SlotRange parent = segment.parent
                                 ? SlotRange{first_slots_[*segment.parent], batch_->segments[*segment.parent].length}
                                 : SlotRange{0, 0};
    const QueryPanel panel{
        .tokens = {projections.row(token - slice.first) + head * head_size_, projections.stride,
                   segment.position + piece->offset},
        .heads = group,
        .first_query = first_query,
        .query_count = std::min(kernels_.panel_queries, piece->length * group - first_query),
        .earlier = {{0, batch_->prefix->length}, parent},
        .own_slot = first_slots_[piece->segment],
        .own_offset = piece->offset,
        .out = out.row(token - slice.first) + head * head_size_,
        .out_stride = out.stride,
        .entropy = entropy != nullptr ? entropy + token * query_heads + head : nullptr,
        .entropy_stride = query_heads,
    };
    kernels_.attend(query_recipe, panel, store_of(key_head));
  });
}

}  // namespace repjudge
