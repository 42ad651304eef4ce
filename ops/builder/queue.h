#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "omlite/ops/builder/listing.h"
#include "omlite/ops/builder/tile.h"

namespace omlite::ops {

class KernelBuilder;

/// Local memory that one pipe fills and another reads, in one slot or two that alternate. A slot holds all
/// the tiles of one step, so one pair of flags guards them. Each step calls Acquire, Allocate, Publish and
/// Release in that order; the flags are then right for any number of steps, none included. A queue that never
/// uses a slot twice gets no flags for freeing one.
class Queue {
 public:
  Queue(KernelBuilder& builder, isa::Pipe producer, isa::Pipe consumer, int64_t slots);

  /// Turns to the next slot, and makes the producer wait until it is free.
  void Acquire();
  /// A tile in that slot, with room for the largest `rows` and `cols`.
  Tile Allocate(isa::Space space, DataType dtype, const Scalar& rows, const Scalar& cols,
                isa::TileLayout layout = isa::TileLayout::kStrided);
  /// Makes the consumer wait for the producer's work so far.
  void Publish() {
    SetFilled();
    WaitFilled();
  }
  /// The two halves of Publish.
  void SetFilled();
  void WaitFilled();
  /// Frees the slot once the consumer's work so far has ended.
  void Release();

  bool Joins(isa::Pipe producer, isa::Pipe consumer) const {
    return producer_ == producer && consumer_ == consumer;
  }
  /// Places the slots after the bytes in `sizes`, adds what primes the queue to `prologue`, and drains it.
  void Finish(isa::LocalSizes& sizes, std::vector<isa::Statement>& prologue);

 private:
  /// The queue's share of one local buffer.
  struct Share {
    uint16_t start = 0;  ///< Registers that the prologue sets, once all sizes are known.
    uint16_t slot_size = 0;
    std::optional<Scalar> base;  ///< Of the current slot.
    int64_t used = 0;
    int64_t most = 0;
  };

  Region Whole(isa::Space space) const;

  KernelBuilder& builder_;
  isa::Pipe producer_;
  isa::Pipe consumer_;
  int64_t slots_;
  int64_t first_filled_id_;
  int64_t first_free_id_;
  uint16_t slot_register_;
  Scalar slot_;
  int64_t most_steps_ = 0;  ///< In one block.
  std::array<Share, isa::kSpaceCount> shares_;
};

}  // namespace omlite::ops
