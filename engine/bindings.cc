#include "omlite/engine/bindings.h"

#include <cstdint>

#include "omlite/engine/message.h"

namespace omlite::engine {
namespace {

using om::Region;

/// "input 'x' is f32[2,3] (24 bytes), but its buffer " and the fault.
[[gnu::cold]] Status BufferError(const Sizes& sizes, Region region, size_t index, const Message& fault) {
  const TensorInfo& info = sizes.infos(region)[index];
  return Errorf(Code::kInvalidArgument, "%s (%zu bytes), but its buffer %s",
                Message().AddTensor(RoleOf(region), info).text(), info.bytes, fault.text());
}

Status CheckBuffer(const Sizes& sizes, Region region, size_t index, std::span<const std::byte> bytes,
                   bool exact) {
  const size_t needed = sizes.infos(region)[index].bytes;
  const size_t alignment = PortsOf(sizes.plan(), region).places[index].alignment;
  if (exact ? bytes.size() != needed : bytes.size() < needed)
    return BufferError(sizes, region, index, Message().Add("has %zu bytes", bytes.size()));
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignment != 0)
    return BufferError(sizes, region, index, Message().Add("does not start at a multiple of %zu", alignment));
  if (bytes.data() == nullptr && !bytes.empty())
    return BufferError(sizes, region, index, Message().Add("is null"));
  return Ok();
}

}  // namespace

bool Overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const auto a_start = reinterpret_cast<uintptr_t>(a.data());
  const auto b_start = reinterpret_cast<uintptr_t>(b.data());
  return !a.empty() && !b.empty() && a_start < b_start + b.size() && b_start < a_start + a.size();
}

[[gnu::cold]] Result<Bindings> Bindings::Create(const om::Contents& contents, const Sizes& sizes,
                                                std::span<std::byte> arena,
                                                std::span<std::byte> worker_memory) {
  Bindings bindings;
  bindings.contents_ = &contents;
  bindings.sizes_ = &sizes;
  bindings.arena_ = arena;
  bindings.worker_memory_ = worker_memory;
  const size_t ports = contents.plans[0].inputs.size() + contents.plans[0].outputs.size();
  OMLITE_ASSIGN(bindings.buffers_, HeapArray<CallerBuffer>::Create(ports));
  return bindings;
}

Status Bindings::Bind(Region region, size_t index, std::span<std::byte> bytes) {
  OMLITE_TRY(CheckBuffer(*sizes_, region, index, bytes, region == Region::kInput));
  if (Overlap(bytes, arena_) || Overlap(bytes, worker_memory_))
    return BufferError(*sizes_, region, index,
                       Message().Add("overlaps the session's own memory; bind a copy"));
  if (region == Region::kOutput && Overlap(bytes, contents_->weights))
    return BufferError(*sizes_, region, index, Message().Add("overlaps the model's weights"));
  Set(region, index, bytes);
  return Ok();
}

void Bindings::Set(Region region, size_t index, CallerBuffer buffer) {
  CallerBuffer& current = buffers_[Position(region, index)];
  const bool same =
      current && buffer && current->data() == buffer->data() && current->size() == buffer->size();
  if (!same) ++version_;
  current = buffer;
}

Status Bindings::CheckPort(Region region, size_t index) const {
  const CallerBuffer& buffer = buffers_[Position(region, index)];
  return buffer ? CheckBuffer(*sizes_, region, index, *buffer, false) : Ok();
}

Status Bindings::CheckAll() const {
  for (const Region region : {Region::kInput, Region::kOutput})
    for (size_t i = 0; i < PortsOf(sizes_->plan(), region).size(); ++i) OMLITE_TRY(CheckPort(region, i));
  for (size_t i = 0; i < sizes_->plan().outputs.size(); ++i)
    if (bound(Region::kOutput, i)) OMLITE_TRY(CheckApart(i));
  return Ok();
}

/// Against all inputs and the outputs before it.
Status Bindings::CheckApart(size_t output) const {
  const auto used = [&](Region region, size_t index) {
    return std::span(Start(region, index), sizes_->infos(region)[index].bytes);
  };
  for (const Region region : {Region::kInput, Region::kOutput}) {
    for (size_t i = 0; i < (region == Region::kInput ? sizes_->plan().inputs.size() : output); ++i) {
      if (!Overlap(used(Region::kOutput, output), used(region, i))) continue;
      const std::string_view other = sizes_->infos(region)[i].name;
      return BufferError(*sizes_, Region::kOutput, output,
                         Message().Add("overlaps that of %s ", RoleOf(region)).AddName(other));
    }
  }
  return Ok();
}

std::byte* Bindings::Start(Region region, size_t index) const {
  // The reader has checked that no task writes to the weights.
  if (region == Region::kWeights) return const_cast<std::byte*>(contents_->weights.data());
  if (region == Region::kState) return arena_.data();
  std::byte* planned = arena_.data() + contents_->state_bytes;
  if (region == Region::kArena) return planned;
  const CallerBuffer& buffer = buffers_[Position(region, index)];
  // An empty buffer may be null, which not even a copy of no bytes may be given.
  return buffer && !buffer->empty() ? buffer->data()
                                    : planned + PortsOf(sizes_->plan(), region).places[index].offset;
}

}  // namespace omlite::engine
