#include "omlite/ops/builder/ascend.h"

#include "omlite/ops/builder/cube_stage.h"

namespace omlite::ops::ascend {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;

Space BufferAt(TPosition position) {
  constexpr Space kBuffers[] = {Space::kUb,  Space::kUb,  Space::kL1, Space::kL1,
                                Space::kL0A, Space::kL0B, Space::kL0C};
  return kBuffers[static_cast<size_t>(position)];
}

/// The producer and the consumer.
std::pair<Pipe, Pipe> PipesAt(TPosition position, const Profile& profile) {
  switch (position) {
    case TPosition::kVecIn:
      return {profile.path(Space::kGlobal, Space::kUb), Pipe::kVector};
    case TPosition::kVecOut:
      return {Pipe::kVector, profile.path(Space::kUb, Space::kGlobal)};
    case TPosition::kA1:
    case TPosition::kB1:
      return {profile.path(Space::kGlobal, Space::kL1), profile.path(Space::kL1, Space::kL0A)};
    case TPosition::kCo1: {
      const Pipe store = profile.path(Space::kL0C, Space::kGlobal);
      return {Pipe::kCube, store != Pipe::kNone ? store : profile.path(Space::kL0C, Space::kUb)};
    }
    default:
      return {profile.path(Space::kL1, BufferAt(position)), Pipe::kCube};
  }
}

Queue& AddQueueAt(KernelBuilder& k, TPosition position, int64_t buffers) {
  if (buffers != 1 && buffers != 2) k.Refuse("a queue has 1 or 2 buffers");
  const auto [producer, consumer] = PipesAt(position, k.profile());
  return k.AddQueue(producer, consumer, buffers == 1 ? 1 : 2);
}

}  // namespace

TQue::TQue(KernelBuilder& k, TPosition position, int64_t buffers)
    : k_(k), position_(position), queue_(AddQueueAt(k, position, buffers)) {}

void TQue::Advance(int step, const char* name) {
  if (step != next_step_) {
    k_.Refuse(std::string(name) + " is out of turn; the order is AllocTensor, EnQue, DeQue, FreeTensor");
  }
  next_step_ = (step + 1) % 4;
}

LocalTensor TQue::AllocTensor(DataType dtype, const Scalar& rows, const Scalar& cols) {
  Advance(0, "AllocTensor");
  queue_.Acquire();
  const bool is_right = position_ == TPosition::kB1 || position_ == TPosition::kB2;
  return queue_.Allocate(BufferAt(position_), dtype, rows, cols,
                         is_right ? isa::TileLayout::kPanels : isa::TileLayout::kStrided);
}

void TQue::EnQue(const LocalTensor& tensor) {
  Advance(1, "EnQue");
  queued_ = tensor;
  queue_.SetFilled();
}

LocalTensor TQue::DeQue() {
  Advance(2, "DeQue");
  queue_.WaitFilled();
  return queued_;
}

void TQue::FreeTensor(const LocalTensor& tensor) {
  Advance(3, "FreeTensor");
  if (!tensor.region.Overlaps(queued_.region)) k_.Refuse("FreeTensor got a tensor of another queue");
  queue_.Release();
}

void DataCopy(KernelBuilder& k, const Tile& dst, const Tile& src) {
  const bool feeds_cube = dst.space == Space::kL0A || dst.space == Space::kL0B || dst.space == Space::kBias;
  const Opcode local = feeds_cube ? Opcode::kTExtract : Opcode::kTMov;
  k.Issue(src.space == Space::kGlobal   ? Opcode::kTLoad
          : dst.space == Space::kGlobal ? Opcode::kTStore
                                        : local,
          {dst, src});
}

void Mmad(KernelBuilder& k, const LocalTensor& c, const LocalTensor& a, const LocalTensor& b,
          const Scalar& accumulates) {
  const Scalars unbounded = {FloatArgument(Finishing().low), FloatArgument(Finishing().high)};
  k.If(
      accumulates, [&] { k.Issue(Opcode::kTMatMul, {c, a, b, {}, c}, unbounded); },
      [&] { k.Issue(Opcode::kTMatMul, {c, a, b, {}, {}}, unbounded); });
}

}  // namespace omlite::ops::ascend
