#include "omlite/engine/states.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstring>

#include "omlite/engine/message.h"

namespace omlite::engine {

om::SizeEntries AxesOfState(const om::Contents& contents, const om::LoadedPlan& plan, size_t state) {
  if (plan.state_sizes.empty()) return {};
  size_t first = 0;
  for (size_t i = 0; i < state; ++i) first += contents.states.infos[i].shape.size();
  return plan.state_sizes.subspan(first, contents.states.infos[state].shape.size());
}

size_t States::GrowingAxis(size_t state) const {
  const om::LoadedPlan& plan = sizes_.plan();
  const om::SizeEntries axes = plan.growth.empty() ? om::SizeEntries() : AxesOfState(contents_, plan, state);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (plan.GrowthOf(axes[axis]) < plan.growth.size()) return axis;
  }
  return contents_.states.infos[state].shape.size();
}

States::Runs States::RunsOf(size_t state) const {
  const TensorInfo& info = sizes_.infos(om::Region::kState)[state];
  std::byte* first = memory_ + contents_.states.places[state].offset;
  const size_t axis = GrowingAxis(state);
  if (info.bytes == 0 || axis == info.shape.size()) return {first, info.bytes == 0 ? 0U : 1U, info.bytes, 0};
  const size_t position = Product(info.shape.subspan(axis + 1)) * SizeOf(info.dtype);
  return {first, static_cast<size_t>(Product(info.shape.first(axis))), position * info.shape[axis],
          position * contents_.states.infos[state].shape[axis]};
}

void States::Reset(bool is_zeros) {
  sizes_.SetLengths([](size_t /*index*/) { return 0; });
  for (size_t i = 0; i < contents_.states.size(); ++i) {
    const om::LoadedPorts::Place& place = contents_.states.places[i];
    const size_t bytes = sizes_.infos(om::Region::kState)[i].bytes;
    if (place.initial_offset) {
      std::memcpy(memory_ + place.offset, contents_.weights.data() + *place.initial_offset, bytes);
    } else if (!is_zeros) {
      std::memset(memory_ + place.offset, 0, bytes);
    }
  }
}

[[gnu::cold]] Status States::Truncate(int64_t length) {
  if (sizes_.lengths().empty())
    return Errorf(Code::kInvalidArgument,
                  "no state of this model grows; save the state and restore it instead");
  const int64_t present = sizes_.lengths()[0];
  if (length < 0 || length > present)
    return Errorf(Code::kInvalidArgument,
                  "the state holds %" PRId64 " positions, so it cannot be cut back to %" PRId64, present,
                  length);
  if (length == 0) Reset(false);
  if (length == 0 || length == present) return Ok();
  if (!sizes_.plan().keeps_history)
    return Errorf(Code::kUnsupported,
                  "this model overwrites a part of its state in each run, so the state cannot be cut back; "
                  "save it at that length and restore it instead");
  sizes_.SetLengths([&](size_t index) { return std::min(length, sizes_.lengths()[index]); });
  return Ok();
}

[[gnu::cold]] Result<std::span<std::byte>> States::Elements(size_t state) const {
  const TensorInfo& info = sizes_.infos(om::Region::kState)[state];
  if (GrowingAxis(state) == info.shape.size()) return std::span(RunsOf(state).first, info.bytes);
  return Message()
      .Add("state ")
      .AddName(info.name)
      .Add(" grows, so its elements lie apart; save or restore the whole state instead")
      .ToStatus(Code::kInvalidArgument);
}

size_t States::SavedBytes() const {
  size_t bytes = 0;
  for (const TensorInfo& info : sizes_.infos(om::Region::kState))
    bytes += info.shape.size_bytes() + info.bytes;
  return bytes;
}

[[gnu::cold]] Status States::Save(std::span<std::byte> saved) const {
  if (saved.size() != SavedBytes())
    return Errorf(Code::kInvalidArgument, "the state now takes %zu bytes, but the buffer has %zu",
                  SavedBytes(), saved.size());
  std::byte* to = saved.data();
  for (size_t i = 0; i < contents_.states.size(); ++i) {
    const auto shape = std::as_bytes(sizes_.infos(om::Region::kState)[i].shape);
    to = std::copy(shape.begin(), shape.end(), to);
    const Runs runs = RunsOf(i);
    for (size_t run = 0; run < runs.count; ++run)
      to = std::copy_n(runs.first + (run * runs.pitch), runs.bytes, to);
  }
  return Ok();
}

/// Fills in `lengths`, which start as -1.
[[gnu::cold]] Status States::CheckSaved(std::span<const std::byte> saved, std::span<int64_t> lengths) const {
  const om::LoadedPlan& plan = sizes_.plan();
  const auto wrong_size = [given = saved.size()](const char* fault) {
    return Errorf(
        Code::kInvalidArgument,
        "the saved state's %zu bytes are too %s; give all and only what a session of this model saved", given,
        fault);
  };
  for (size_t i = 0; i < contents_.states.size(); ++i) {
    const TensorInfo& info = sizes_.infos(om::Region::kState)[i];
    if (saved.size() < info.shape.size_bytes()) return wrong_size("few");
    std::array<int64_t, kMaxRank> axes{};
    const std::span shape = std::span(axes).first(info.shape.size());
    std::copy_n(saved.begin(), shape.size_bytes(), std::as_writable_bytes(shape).begin());
    saved = saved.subspan(shape.size_bytes());
    const om::SizeEntries entries = AxesOfState(contents_, plan, i);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const size_t growth = entries.empty() ? lengths.size() : plan.GrowthOf(entries[axis]);
      const bool grows = growth < lengths.size();
      const int64_t capacity = contents_.states.infos[i].shape[axis];
      if (grows && lengths[growth] < 0) lengths[growth] = shape[axis];
      if (shape[axis] == (grows ? lengths[growth] : info.shape[axis]) && shape[axis] >= 0 &&
          shape[axis] <= capacity)
        continue;
      Message text;
      text.AddTensor("state", info).Add(", but is given as ").AddShape(shape);
      if (!grows)
        return text.Add("; it must be of this model, at the inputs' present shapes")
            .ToStatus(Code::kInvalidArgument);
      return text.Add("; the growing states must have one length, of at most %" PRId64, capacity)
          .ToStatus(Code::kInvalidArgument);
    }
    const size_t bytes = Product(shape) * SizeOf(info.dtype);
    if (saved.size() < bytes) return wrong_size("few");
    saved = saved.subspan(bytes);
  }
  return saved.empty() ? Ok() : wrong_size("many");
}

[[gnu::cold]] Status States::Restore(std::span<const std::byte> saved) {
  std::array<int64_t, kMaxGrowingLengths> lengths{};
  lengths.fill(-1);
  OMLITE_TRY(CheckSaved(saved, std::span(lengths).first(sizes_.lengths().size())));
  sizes_.SetLengths([&](size_t index) { return std::max<int64_t>(lengths[index], 0); });
  const std::byte* from = saved.data();
  for (size_t i = 0; i < contents_.states.size(); ++i) {
    from += contents_.states.infos[i].shape.size_bytes();
    const Runs runs = RunsOf(i);
    for (size_t run = 0; run < runs.count; ++run, from += runs.bytes)
      std::memmove(runs.first + (run * runs.pitch), from, runs.bytes);
  }
  return Ok();
}

}  // namespace omlite::engine
