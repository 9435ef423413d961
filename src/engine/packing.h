#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/batch.h"

namespace repjudge {

// Where some of a passage's tokens lie in a batch.
struct Placement {
  size_t passage;
  size_t segment;
  size_t first_token;  // The segment's first token, counted over the passage's lead and body.
};

struct PackedBatch {
  Batch batch;
  // Over all batches, a passage's tokens are placed once each and in order, though its lead may be read many times.
  std::vector<Placement> placements;
};

// How many of a lead's tokens are kept when a sequence has room for `window`: all if the body fits beside them, and
// otherwise up to half of the window.
size_t lead_room_in(size_t window, size_t body_tokens);

// Packs passages into batches of about `budget` tokens and hands each to `run`. Equal leads are read once a batch. A
// body that does not fit the window is cut into equal parts, each of which is read behind the lead.
void pack_passages(std::span<const Passage> passages, const Prefix& prefix, size_t window, size_t budget,
                   const std::function<void(const PackedBatch&)>& run);

}  // namespace repjudge
