// Streaming causal attention with one query in each lane, so that no maximum or sum crosses lanes. Blocks of keys are
// counted from the start of their segment, and a masked key adds an exact zero: a query's result is the same bits
// whichever queries share its panel.
//
// Scores are in powers of two. A value's scale is added to its key's score as a logarithm, so the weights that multiply
// the integer values are already scaled, and one exponent serves a whole block.

#include "engine/cpu/attention_kernels.h"

#include "engine/cpu/simd/heads.h"

namespace repjudge::REPJUDGE_ISA {
namespace {

// Whole tiles. Its scores fit the first-level cache, and 96 * 2^12 * kValueLength fits an int32.
constexpr size_t kBlockKeys = 96;
constexpr float kWeightBits = 12;
constexpr float kMasked = -1e9F;

template <class Format, bool WithEntropy>
class PanelAttention {
 public:
  PanelAttention(const HeadRecipe& recipe, const QueryPanel& panel, const KeyStore& store)
      : recipe_(recipe), panel_(panel), store_(store), words_(recipe.padded_size / Format::kGroup) {}

  void run() {
    load_queries();
    for (const SlotRange& range : panel_.earlier) {
      for (size_t start = 0; start < range.count; start += kBlockKeys) {
        take_block<false>(range.first + start, smaller(kBlockKeys, range.count - start), 0);
      }
    }
    const size_t seen_by_all = offset_of(0) + 1, seen_by_any = offset_of(panel_.query_count - 1) + 1;
    for (size_t start = 0; start < seen_by_any; start += kBlockKeys) {
      const size_t count = smaller(kBlockKeys, seen_by_any - start);
      if (start + count <= seen_by_all) {
        take_block<false>(panel_.own_slot + start, count, start);
      } else {
        take_block<true>(panel_.own_slot + start, count, start);
      }
    }
    write_results();
  }

 private:
  static constexpr bool kPrecise = std::is_same_v<Format, F32>;

  size_t offset_of(size_t lane) const { return panel_.own_offset + (panel_.first_query + lane) / panel_.heads; }

  // Calls `visit` with each query's lane, token and head.
  template <class Visit>
  REPJUDGE_INLINE void for_each_query(Visit visit) const {
    size_t token = panel_.first_query / panel_.heads, head = panel_.first_query % panel_.heads;
    for (size_t lane = 0; lane < panel_.query_count; ++lane) {
      visit(lane, token, head);
      if (++head == panel_.heads) head = 0, ++token;
    }
  }

  void load_queries() {
    alignas(64) Word rows[kPanelRows * kLargestHead];
    alignas(64) float scales[kPanelRows] = {};
    alignas(64) int32_t offsets[kPanelRows] = {};
    const float score_scale = kLog2E / __builtin_sqrtf(static_cast<float>(recipe_.size));
    for_each_query([&](size_t lane, size_t token, size_t head) {
      const float* query = panel_.tokens.projections + token * panel_.tokens.stride + head * recipe_.size;
      scales[lane] =
          score_scale * encode_head<Format>(query, recipe_, panel_.tokens.position + token, rows + lane * words_);
      offsets[lane] = static_cast<int32_t>(panel_.own_offset + token);
    });
    __builtin_memset(rows + panel_.query_count * words_, 0, (kPanelRows - panel_.query_count) * words_ * sizeof(Word));
    transpose(rows, kPanelRows, words_, queries_);
    __builtin_memset(mixed_, 0, recipe_.padded_size * kPanelRows * sizeof(float));
    for (size_t v = 0; v < kTileVectors; ++v) {
      query_scales_[v] = load(scales + v * kLanes);
      query_offsets_[v] = load(offsets + v * kLanes);
      peak_[v] = splat(kMasked);
      total_[v] = weighted_scores_[v] = Floats{};
    }
  }

  template <bool Causal>
  void take_block(size_t slot, size_t count, size_t offset) {
    Floats block_peak[kTileVectors];
    score<Causal>(slot, count, offset, block_peak);
    weigh(slot, count, block_peak);

    const Word* values = store_.values + slot / Format::kGroup * recipe_.padded_size;
    const size_t steps = (count + Format::kGroup - 1) / Format::kGroup;
    size_t dimension = 0;
    for (; dimension + kTileRows <= recipe_.size; dimension += kTileRows) mix<kTileRows>(values, dimension, steps);
    if (dimension + 4 <= recipe_.size) mix<4>(values, dimension, steps), dimension += 4;
    if (dimension < recipe_.size) mix<2>(values, dimension, steps);
  }

  template <bool Causal>
  REPJUDGE_INLINE void score(size_t slot, size_t count, size_t offset, Floats (&block_peak)[kTileVectors]) {
    for (Floats& peak : block_peak) peak = splat(kMasked);
    for (size_t first = 0; first < count; first += kTileRows) {
      Tile<Format> tile;
      tile.accumulate(store_.keys + (slot + first) * words_, words_, 1, queries_, words_);
#pragma GCC unroll 8
      for (size_t row = 0; row < kTileRows; ++row) {
        const size_t key = first + row;
        if (key >= count) break;
        const float* factors = store_.factors + (slot + key) * kKeyFactors;
#pragma GCC unroll 4
        for (size_t v = 0; v < kTileVectors; ++v) {
          Floats score = fused(to_floats(tile.sums[row][v]) * query_scales_[v], splat(factors[kKeyScale]),
                               splat(factors[kLogValueScale]));
          if constexpr (Causal) score = query_offsets_[v] >= static_cast<int32_t>(offset + key) ? score : kMasked;
          block_peak[v] = larger(block_peak[v], score);
          store(score, scores_ + key * kPanelRows + v * kLanes);
        }
      }
    }
    if (count % Format::kGroup == 0) return;
    for (size_t v = 0; v < kTileVectors; ++v) store(splat(kMasked), scores_ + count * kPanelRows + v * kLanes);
  }

  // Turns the scores into weights, in place, and brings the running sums to the new peak.
  REPJUDGE_INLINE void weigh(size_t slot, size_t count, const Floats (&block_peak)[kTileVectors]) {
    Floats origin[kTileVectors], total[kTileVectors] = {}, weighted_scores[kTileVectors] = {};
    for (size_t v = 0; v < kTileVectors; ++v) origin[v] = block_peak[v] - kWeightBits;
    for (size_t first = 0; first < count; first += Format::kGroup) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kTileVectors; ++v) {
        Floats weights[Format::kGroup];
#pragma GCC unroll 2
        for (size_t member = 0; member < Format::kGroup; ++member) {
          const float* factors = store_.factors + (slot + first + member) * kKeyFactors;
          const Floats score = load(scores_ + (first + member) * kPanelRows + v * kLanes);
          weights[member] = two_to<kPrecise>(score - origin[v]);
          total[v] = fused(weights[member], splat(factors[kInverseValueScale]), total[v]);
          if constexpr (WithEntropy) {
            weighted_scores[v] = fused(weights[member] * factors[kInverseValueScale], score - factors[kLogValueScale],
                                       weighted_scores[v]);
          }
        }
        store(Format::pack(weights), scores_ + first / Format::kGroup * kPanelRows + v * kLanes);
      }
    }
    for (size_t v = 0; v < kTileVectors; ++v) {
      const Floats peak = larger(peak_[v], block_peak[v]);
      old_share_[v] = two_to<true>(peak_[v] - peak);
      new_share_[v] = two_to<true>(block_peak[v] - peak);
      total_[v] = fused(total[v], new_share_[v], total_[v] * old_share_[v]);
      weighted_scores_[v] = fused(weighted_scores[v], new_share_[v], weighted_scores_[v] * old_share_[v]);
      peak_[v] = peak;
    }
  }

  template <size_t Rows>
  REPJUDGE_INLINE void mix(const Word* values, size_t dimension, size_t steps) {
    Tile<Format, Rows> tile;
    tile.accumulate(values + dimension, 1, recipe_.padded_size, reinterpret_cast<const Word*>(scores_), steps);
#pragma GCC unroll 8
    for (size_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kTileVectors; ++v) {
        float* mixed = mixed_ + (dimension + row) * kPanelRows + v * kLanes;
        store(fused(to_floats(tile.sums[row][v]), new_share_[v], load(mixed) * old_share_[v]), mixed);
      }
    }
  }

  void write_results() {
    alignas(64) float rows[kPanelRows * kLargestHead];
    transpose(mixed_, recipe_.padded_size, kPanelRows, rows);
    for_each_query([&](size_t lane, size_t token, size_t head) {
      const size_t v = lane / kLanes, i = lane % kLanes;
      const float inverse_total = 1 / total_[v][i];
      const float* row = rows + lane * recipe_.padded_size;
      float* out = panel_.out + token * panel_.out_stride + head * recipe_.size;
      size_t done = 0;
      for (; done + kLanes <= recipe_.size; done += kLanes) store(load(row + done) * inverse_total, out + done);
      for (; done < recipe_.size; ++done) out[done] = row[done] * inverse_total;
      if constexpr (WithEntropy) {
        // Entropy without the score matrix: with Z = Σ 2^s, H = ln 2 * (log2 Z - Σ 2^s s / Z).
        const float log_sum = __builtin_log2f(total_[v][i]) + peak_[v][i] - kWeightBits;
        panel_.entropy[token * panel_.entropy_stride + head] =
            kLn2 * (log_sum - weighted_scores_[v][i] * inverse_total);
      }
    });
  }

  const HeadRecipe recipe_;
  const QueryPanel panel_;
  const KeyStore store_;
  const size_t words_;

  Floats query_scales_[kTileVectors];
  Ints query_offsets_[kTileVectors];
  Floats peak_[kTileVectors], total_[kTileVectors], weighted_scores_[kTileVectors];
  Floats old_share_[kTileVectors], new_share_[kTileVectors];
  alignas(64) Word queries_[kLargestHead * kPanelRows];  // [word][lane]
  alignas(64) float scores_[kBlockKeys * kPanelRows];    // [key][lane], then weights as [key / group][lane]
  alignas(64) float mixed_[kLargestHead * kPanelRows];   // [dimension][lane]
};

template <class Format>
void attend(const HeadRecipe& recipe, const QueryPanel& panel, const KeyStore& store) {
  if (panel.entropy != nullptr) {
    PanelAttention<Format, true>(recipe, panel, store).run();
  } else {
    PanelAttention<Format, false>(recipe, panel, store).run();
  }
}

template <class Format>
AttentionKernels kernels_for() {
  return {Format::kGroup, kPanelRows, store_keys<Format>, attend<Format>};
}

}  // namespace

AttentionKernels attention_kernels(Precision precision) {
  return precision == Precision::f32 ? kernels_for<F32>() : kernels_for<Int16>();
}

}  // namespace repjudge::REPJUDGE_ISA
