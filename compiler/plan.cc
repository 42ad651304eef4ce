#include "omlite/compiler/plan.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/graph/dataflow.h"

namespace omlite::compiler {
namespace {

using schedule::Storage;

/// Turns storages into the regions and offsets of an offline model.
class PlanWriter {
 public:
  PlanWriter(schedule::Schedule& schedule, const memory::Arena& arena, om::Image& image)
      : schedule_(schedule), arena_(arena), image_(image), weight_offsets_(schedule.storages.size()) {}

  om::Plan Write() {
    om::Plan plan{Ports(schedule_.inputs), Ports(schedule_.outputs), arena_.bytes, arena_.lower_bound_bytes,
                  Tasks(schedule_.tasks)};
    for (size_t i = 0; i < arena_.slots.size(); ++i) {
      const auto& slot = arena_.slots[i];
      if (!slot || slot->buffer.bytes == 0) continue;
      plan.allocations.push_back({schedule_.storages[i].name, slot->offset, slot->buffer.bytes,
                                  slot->buffer.first, slot->buffer.last});
    }
    return plan;
  }

 private:
  int64_t ArenaOffset(schedule::StorageId id) const { return arena_.slots[IndexOf(id)]->offset; }

  std::vector<om::Port> Ports(const std::vector<schedule::Port>& ports) const {
    std::vector<om::Port> result;
    for (const schedule::Port& port : ports) {
      result.push_back({port.name, port.type, ArenaOffset(port.storage)});
      if (port.shape) result.back().shape_offset = ArenaOffset(*port.shape);
    }
    return result;
  }

  om::Buffer BufferOf(const schedule::Extent& extent) {
    Storage& storage = schedule_.storages[IndexOf(extent.storage)];
    om::Buffer buffer{om::Region::kArena, 0, extent.offset, extent.type.bytes()};
    switch (storage.kind) {
      case Storage::Kind::kArena:
        buffer.offset += ArenaOffset(extent.storage);
        break;
      case Storage::Kind::kConstant: {
        std::optional<int64_t>& offset = weight_offsets_[IndexOf(extent.storage)];
        if (!offset) offset = image_.weights.Add(std::exchange(storage.constant, {})).offset;
        buffer.region = om::Region::kWeights;
        buffer.offset += *offset;
        break;
      }
      case Storage::Kind::kState:
        buffer.region = om::Region::kState;
        buffer.offset += image_.states[storage.index].offset;
        break;
      case Storage::Kind::kInput:
      case Storage::Kind::kOutput:
        buffer.region = storage.kind == Storage::Kind::kInput ? om::Region::kInput : om::Region::kOutput;
        buffer.index = storage.index;
        break;
    }
    return buffer;
  }

  om::CoreTask CoreWork(schedule::Task& task) {
    om::CoreTask work{image_.programs.Add(std::move(task.bytecode)), task.blocks};
    for (const schedule::Extent& slot : task.operands) work.slots.push_back(BufferOf(slot));
    return work;
  }

  om::CpuTask CpuWork(schedule::Task& task) {
    om::CpuTask work{task.call.kernel, {}, {}, std::move(task.call.ints), std::move(task.call.floats)};
    for (size_t i = 0; i < task.operands.size(); ++i) {
      (i < task.cpu_inputs ? work.inputs : work.outputs)
          .push_back({task.operands[i].type, BufferOf(task.operands[i])});
    }
    return work;
  }

  std::vector<om::Task> Tasks(std::vector<schedule::Task>& tasks) {
    std::vector<om::Task> result;
    result.reserve(tasks.size());
    for (schedule::Task& task : tasks) {
      result.push_back(
          {{}, std::move(task.op), std::move(task.origins), task.macs, std::move(task.fallback_reason)});
      auto& work = result.back().work;
      switch (task.kind) {
        case schedule::Task::Kind::kCore:
          work = CoreWork(task);
          break;
        case schedule::Task::Kind::kCpu:
          work = CpuWork(task);
          break;
        case schedule::Task::Kind::kBranch:
          work = om::BranchTask{BufferOf(task.operands[0]), Tasks(task.body), Tasks(task.else_body)};
          break;
        case schedule::Task::Kind::kLoop:
          work = om::LoopTask{BufferOf(task.operands[0]), Tasks(task.body)};
          break;
      }
    }
    return result;
  }

  schedule::Schedule& schedule_;
  const memory::Arena& arena_;
  om::Image& image_;
  std::vector<std::optional<int64_t>> weight_offsets_;
};

Status DeclareStates(const std::vector<schedule::Port>& states, om::Image& image) {
  int64_t offset = 0;
  for (size_t i = 0; i < states.size(); ++i) {
    if (image.plans.empty()) image.states.push_back({states[i].name, states[i].type, offset});
    offset += RoundUp(states[i].type.bytes(), kAlignment);
    if (states[i].type == image.states[i].type) continue;
    return Error(Code::kInvalidArgument,
                 "state {} is {} here but {} in the first gear; gears share their state",
                 Quote(states[i].name), ToString(states[i].type), ToString(image.states[i].type));
  }
  return Ok();
}

Status CheckSamePorts(const std::vector<om::Port>& ports, const std::vector<om::Port>& first) {
  if (ports.size() != first.size())
    return Error(Code::kUnsupported, "the first gear has other inputs or outputs");
  for (size_t i = 0; i < ports.size(); ++i) {
    const TensorType& type = ports[i].type;
    if (type.dtype == first[i].type.dtype && type.rank() == first[i].type.rank()) continue;
    return Error(Code::kUnsupported,
                 "{} is {} here but {} in the first gear; convert these shapes separately",
                 Quote(ports[i].name), ToString(type), ToString(first[i].type));
  }
  return Ok();
}

}  // namespace

Status AddPlan(schedule::Schedule schedule, const memory::Arena& arena, om::Image& image) {
  OMLITE_TRY(DeclareStates(schedule.states, image));
  const om::Plan& plan = image.plans.emplace_back(PlanWriter(schedule, arena, image).Write());
  OMLITE_TRY(CheckSamePorts(plan.inputs, image.plans[0].inputs));
  return CheckSamePorts(plan.outputs, image.plans[0].outputs);
}

}  // namespace omlite::compiler
