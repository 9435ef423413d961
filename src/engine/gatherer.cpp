#include "engine/gatherer.h"

#include <algorithm>

#include "engine/pooling.h"

namespace repjudge {

Gatherer::Gatherer(std::span<const Passage> passages, const FeatureRequest& request, const ModelConfig& config)
    : passages_(passages), request_(request), heads_(config.query_heads) {
  for (const Passage& passage : passages) {
    Reading reading{.span_count = passage.spans.size(),
                    .pooling_count = request.poolings.size(),
                    .width = static_cast<size_t>(config.hidden)};
    reading.pooled.resize(reading.offset(request.layers.size(), 0, 0));
    if (request.attention_entropy) reading.entropy.resize(request.layers.size() * heads_);
    readings_.push_back(std::move(reading));
    span_tokens_.emplace_back(passage.spans.size());
  }
}

void Gatherer::start(const PackedBatch& packed) {
  if (awaited_.size() == 2) fold_oldest();
  AwaitedBatch& awaited = awaited_.emplace_back();
  ranges_.clear();
  for (const auto& [passage, index, first_token] : packed.placements) {
    const Segment& segment = packed.batch.segments[index];
    awaited.placed.push_back({passage, {segment.first, segment.first + segment.length}});
    if (!segment.parent) readings_[passage].dropped_lead = first_token;
    for (size_t span = 0; span < passages_[passage].spans.size(); ++span) {
      const size_t begin = std::max(passages_[passage].spans[span].begin, first_token);
      const size_t end = std::min(passages_[passage].spans[span].end, first_token + segment.length);
      if (begin >= end) continue;
      ranges_.push_back({segment.first + begin - first_token, segment.first + end - first_token});
      awaited.owners.push_back({passage, span, span_tokens_[passage][span] == 0});
      span_tokens_[passage][span] += end - begin;
    }
  }
}

void Gatherer::take(Backend& backend) {
  AwaitedBatch& awaited = awaited_.back();
  const bool has_entropy = request_.attention_entropy && request_.layers[awaited.pooled.size()] > 0;
  awaited.pooled.push_back(backend.pool(ranges_, request_.poolings));
  awaited.entropy.push_back(has_entropy ? backend.entropy() : nullptr);
}

void Gatherer::fold_oldest() {
  const AwaitedBatch& awaited = awaited_.front();
  for (size_t place = 0; place < awaited.pooled.size(); ++place) {
    fold_pooled(awaited.owners, place, awaited.pooled[place]().data());
    if (awaited.entropy[place]) fold_entropy(awaited.placed, place, awaited.entropy[place]().data());
  }
  awaited_.pop_front();
}

void Gatherer::fold_pooled(std::span<const Owner> owners, size_t place, const float* parts) {
  for (const Owner& owner : owners) {
    Reading& reading = readings_[owner.passage];
    for (size_t pooling = 0; pooling < reading.pooling_count; ++pooling, parts += reading.width) {
      pool_into(&reading.pooled[reading.offset(place, owner.span, pooling)], parts, reading.width,
                owner.opens_span ? Pooling::last : request_.poolings[pooling]);
    }
  }
}

void Gatherer::fold_entropy(std::span<const PassageTokens> placed, size_t place, const float* entropy) {
  for (const auto& [passage, tokens] : placed) {
    for (size_t token = tokens.begin; token < tokens.end; ++token) {
      pool_into(&readings_[passage].entropy[place * heads_], &entropy[token * heads_], heads_, Pooling::mean);
    }
  }
}

std::vector<Reading> Gatherer::finish() && {
  while (!awaited_.empty()) fold_oldest();
  const auto average = [](std::span<float> sums, size_t count) {
    for (float& sum : sums) sum /= static_cast<float>(std::max<size_t>(count, 1));
  };
  for (size_t passage = 0; passage < readings_.size(); ++passage) {
    Reading& reading = readings_[passage];
    average(reading.entropy, passages_[passage].lead.size() - reading.dropped_lead + passages_[passage].body.size());
    for (size_t place = 0; place < request_.layers.size(); ++place) {
      for (size_t span = 0; span < reading.span_count; ++span) {
        for (size_t pooling = 0; pooling < reading.pooling_count; ++pooling) {
          if (request_.poolings[pooling] != Pooling::mean) continue;
          average(std::span(reading.pooled).subspan(reading.offset(place, span, pooling), reading.width),
                  span_tokens_[passage][span]);
        }
      }
    }
  }
  return std::move(readings_);
}

}  // namespace repjudge
