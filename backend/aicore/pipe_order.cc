#include "omlite/backend/aicore/pipe_order.h"

#include <algorithm>

namespace omlite::aicore {
namespace {

void Join(PipeOrder::Clock& clock, const PipeOrder::Clock& other) {
  for (size_t pipe = 0; pipe < clock.size(); ++pipe) clock[pipe] = std::max(clock[pipe], other[pipe]);
}

}  // namespace

// The Scalar unit issues all later work, so what it knows to have ended holds for every pipe.
void PipeOrder::Drain(Stamp stamp) { ended_[Index(isa::Pipe::kScalar)].fill(stamp); }

const PipeOrder::Clock& PipeOrder::Start(isa::Pipe pipe, Stamp stamp) {
  constexpr size_t kScalar = Index(isa::Pipe::kScalar);
  ended_[kScalar][kScalar] = stamp - 1;
  Join(ended_[Index(pipe)], ended_[kScalar]);
  return ended_[Index(pipe)];
}

void PipeOrder::Barrier(isa::Pipe pipe, Stamp stamp) {
  if (pipe == isa::Pipe::kAll) return Drain(stamp);
  ended_[Index(pipe)][Index(pipe)] = stamp;
}

void PipeOrder::Set(isa::Pipe from, Stamp stamp, Flag& flag) {
  flag.set = stamp;
  flag.carried = Start(from, stamp);
  flag.carried[Index(from)] = stamp;
}

void PipeOrder::Wait(isa::Pipe to, Stamp stamp, Flag& flag) {
  Join(ended_[Index(to)], flag.carried);
  flag.set = 0;
  flag.cleared = stamp;
}

}  // namespace omlite::aicore
