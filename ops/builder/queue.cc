#include "omlite/ops/builder/queue.h"

#include "omlite/ops/builder/kernel_builder.h"

namespace omlite::ops {

using isa::Opcode;

Queue::Queue(KernelBuilder& builder, isa::Pipe producer, isa::Pipe consumer, int64_t slots)
    : builder_(builder),
      producer_(producer),
      consumer_(consumer),
      slots_(slots),
      first_filled_id_(builder.ReserveFlags(producer, consumer, slots)),
      first_free_id_(builder.ReserveFlags(consumer, producer, slots)),
      slot_register_(builder.listing().NewRegister()),
      slot_(builder.listing(), {0, slot_register_}, 0, slots - 1) {}

Region Queue::Whole(isa::Space space) const {
  // Far from the temporaries, which start at 0, and from every other queue.
  const int64_t begin = static_cast<int64_t>(slot_register_) * kMaxBytes;
  return {space, begin, begin + kMaxBytes};
}

void Queue::Acquire() {
  most_steps_ = std::min(most_steps_ + builder_.most_trips(), kMaxBytes);
  if (slots_ == 2) builder_.listing().Append({Opcode::kSub, slot_register_, {}, {{1}, {0, slot_register_}}});
  builder_.WaitFlag(consumer_, producer_, slot_ + first_free_id_);
  for (Share& share : shares_) {
    share.used = 0;
    share.base.reset();
  }
}

Tile Queue::Allocate(isa::Space space, DataType dtype, const Scalar& rows, const Scalar& cols,
                     isa::TileLayout layout) {
  Listing& listing = builder_.listing();
  Share& share = shares_[Index(space)];
  if (share.start == 0) {
    share.start = listing.NewRegister();
    share.slot_size = listing.NewRegister();
  }
  if (!share.base) {
    const int64_t capacity = builder_.profile().buffer(space).bytes;
    share.base = Scalar(listing, {0, share.start}, 0, capacity + 1) +
                 (slot_ * Scalar(listing, {0, share.slot_size}, 0, capacity + 1));
    listing.Renew(Whole(space));
  }
  Tile tile = builder_.Shaped(space, dtype, rows, cols, layout);
  const int64_t bytes = tile.region.end;
  tile.offset = *share.base + share.used;
  tile.region.begin = Whole(space).begin + share.used;
  tile.region.end = tile.region.begin + bytes;
  share.used += bytes;
  share.most = std::max(share.most, share.used);
  return tile;
}

void Queue::SetFilled() { builder_.SetFlag(producer_, consumer_, slot_ + first_filled_id_); }

void Queue::WaitFilled() { builder_.WaitFlag(producer_, consumer_, slot_ + first_filled_id_); }

void Queue::Release() { builder_.SetFlag(consumer_, producer_, slot_ + first_free_id_); }

void Queue::Finish(isa::LocalSizes& sizes, std::vector<isa::Statement>& prologue) {
  for (size_t space = 0; space < isa::kSpaceCount; ++space) {
    const Share& share = shares_[space];
    if (share.start == 0) continue;
    prologue.push_back({Opcode::kAdd, share.start, {}, {{sizes[space]}, {}}});
    prologue.push_back({Opcode::kAdd, share.slot_size, {}, {{most_steps_ > 1 ? share.most : 0}, {}}});
    sizes[space] += std::min(slots_, most_steps_) * share.most;
  }
  if (most_steps_ <= slots_)
    return builder_.listing().RemoveFlags(consumer_, producer_, first_free_id_, slots_);
  for (int64_t id = first_free_id_; id < first_free_id_ + slots_ && !builder_.profile().in_order; ++id) {
    prologue.push_back({Opcode::kSetFlag,
                        0,
                        {},
                        {{static_cast<int64_t>(consumer_)}, {static_cast<int64_t>(producer_)}, {id}}});
    builder_.WaitFlag(consumer_, producer_, id);
  }
}

}  // namespace omlite::ops
