#include "omlite/graph/memory/arena.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"

namespace omlite::memory {
namespace {

using schedule::Storage;
using schedule::StorageId;

class Lifetimes {
 public:
  explicit Lifetimes(const schedule::Schedule& schedule)
      : schedule_(schedule), slots_(schedule.storages.size()) {}

  std::vector<std::optional<Arena::Slot>> Find() && {
    for (const schedule::Port& input : schedule_.inputs) Touch(input.storage);
    Walk(schedule_.tasks);
    step_ = std::max<int64_t>(step_ - 1, 0);
    for (const schedule::Port& input : schedule_.inputs) Touch(input.storage);
    for (const schedule::Port& output : schedule_.outputs) Touch(output.storage);
    // A port is stated with each axis at its bound, which may be more than all can be at once.
    for (const auto* ports : {&schedule_.inputs, &schedule_.outputs}) {
      for (const schedule::Port& port : *ports)
        slots_[static_cast<size_t>(port.storage)]->buffer.bytes = port.type.bound().bytes();
    }
    return std::move(slots_);
  }

 private:
  struct OpenLoop {
    int64_t first_step;
    std::vector<Buffer*> from_outside;
  };

  void Walk(const std::vector<schedule::Task>& tasks) {
    for (const schedule::Task& task : tasks) {
      const bool repeats = task.kind == schedule::Task::Kind::kLoop;
      if (repeats) loops_.push_back({step_, {}});
      for (const schedule::Extent& operand : task.operands) Touch(operand.storage);
      ++step_;
      Walk(task.body);
      Walk(task.else_body);
      if (!repeats) continue;
      for (Buffer* buffer : loops_.back().from_outside) buffer->last = step_ - 1;
      loops_.pop_back();
    }
  }

  void Touch(StorageId id) {
    const Storage& storage = schedule_.storage(id);
    if (storage.kind == Storage::Kind::kConstant || storage.kind == Storage::Kind::kState) return;
    std::optional<Arena::Slot>& slot = slots_[static_cast<size_t>(id)];
    if (!slot) slot = Arena::Slot{{storage.bytes.high(), step_, step_}};
    slot->buffer.last = step_;
    const auto outermost = std::ranges::find_if(
        loops_, [&](const OpenLoop& loop) { return loop.first_step >= slot->buffer.first; });
    if (outermost != loops_.end()) outermost->from_outside.push_back(&slot->buffer);
  }

  const schedule::Schedule& schedule_;
  std::vector<std::optional<Arena::Slot>> slots_;
  std::vector<OpenLoop> loops_;
  int64_t step_ = 0;
};

}  // namespace

Result<Arena> PlanArena(const schedule::Schedule& schedule) {
  Arena arena{Lifetimes(schedule).Find()};
  std::vector<Buffer> buffers;
  for (const auto& slot : arena.slots) {
    if (slot) buffers.push_back(slot->buffer);
  }
  arena.lower_bound_bytes = LowerBound(buffers);
  const Placement placement = Place(buffers);
  OMLITE_TRY(At("the memory plan", CheckPlacement(buffers, placement)));
  int64_t with_state = placement.bytes;
  for (const schedule::Port& state : schedule.states)
    with_state += RoundUp(state.room().bound().bytes(), kAlignment);
  if (with_state > kMaxArenaBytes) {
    return Error(Code::kLimitExceeded,
                 "the model needs an arena of {} bytes; the limit is {}; if it has open sizes, give smaller "
                 "ranges with --dim or --default_bound",
                 with_state, kMaxArenaBytes);
  }

  arena.bytes = placement.bytes;
  auto offset = placement.offsets.begin();
  for (auto& slot : arena.slots) {
    if (slot) slot->offset = *offset++;
  }
  return arena;
}

}  // namespace omlite::memory
