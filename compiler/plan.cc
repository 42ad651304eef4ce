#include "omlite/compiler/plan.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/compiler/size_entries.h"
#include "omlite/graph/dataflow.h"

namespace omlite::compiler {
namespace {

using schedule::Storage;

void CollectDataVariables(const std::vector<schedule::Task>& tasks, std::vector<Dim>& variables) {
  for (const schedule::Task& task : tasks) {
    if (task.variable) variables.push_back(*task.variable);
    CollectDataVariables(task.body, variables);
    CollectDataVariables(task.else_body, variables);
  }
}

std::vector<Dim> VariablesOf(const schedule::Schedule& schedule) {
  std::vector<Dim> variables;
  for (const auto* ports : {&schedule.inputs, &schedule.states}) {
    for (const schedule::Port& port : *ports) {
      for (const Dim& size : port.type.shape) CollectVariables(size, variables);
    }
  }
  CollectDataVariables(schedule.tasks, variables);
  return variables;
}

/// Turns storages into the regions and offsets of an offline model.
class PlanWriter {
 public:
  PlanWriter(schedule::Schedule& schedule, const memory::Arena& arena, om::Image& image)
      : schedule_(schedule),
        arena_(arena),
        image_(image),
        weight_offsets_(schedule.storages.size()),
        entries_(VariablesOf(schedule), plan_) {}

  om::Plan Write(std::span<const Intermediate> intermediates) && {
    plan_.inputs = Ports(schedule_.inputs);
    plan_.outputs = Ports(schedule_.outputs);
    plan_.arena_bytes = arena_.bytes;
    plan_.arena_lower_bound_bytes = arena_.lower_bound_bytes;
    plan_.tasks = Tasks(schedule_.tasks);
    Dims state_axes;
    for (const schedule::Port& state : schedule_.states)
      state_axes.insert(state_axes.end(), state.type.shape.begin(), state.type.shape.end());
    plan_.state_sizes = entries_.IfOpen(state_axes);
    for (const schedule::Port& state : schedule_.states) AddGrowth(state);
    plan_.keeps_history = schedule_.keeps_history;
    for (const Intermediate& tensor : intermediates) plan_.intermediates.push_back(Stored(tensor));
    for (size_t i = 0; i < arena_.slots.size(); ++i) {
      const auto& slot = arena_.slots[i];
      if (!slot || slot->buffer.bytes == 0) continue;
      plan_.allocations.push_back({schedule_.storages[i].name, slot->offset, slot->buffer.bytes,
                                   slot->buffer.first, slot->buffer.last});
    }
    return std::move(plan_);
  }

 private:
  int64_t ArenaOffset(schedule::StorageId id) const { return arena_.slots[IndexOf(id)]->offset; }

  void AddGrowth(const schedule::Port& state) {
    if (!state.growth) return;
    const om::SizeEntry variable = entries_.Of(state.type.shape[state.growth->axis]);
    if (std::ranges::count(plan_.growth, variable, &om::Growth::variable) == 0)
      plan_.growth.push_back({state.growth->capacity, variable, entries_.Of(state.growth->next)});
  }

  std::vector<om::Port> Ports(const std::vector<schedule::Port>& ports) {
    std::vector<om::Port> result;
    for (const schedule::Port& port : ports) {
      om::Port& added =
          result.emplace_back(om::Port{port.name, port.type.bound(), ArenaOffset(port.storage)});
      added.sizes = entries_.IfOpen(port.type.shape);
      for (size_t axis = 0; axis < added.sizes.size(); ++axis)
        added.least_shape.push_back(std::max<int64_t>(port.type.shape[axis].low(), 0));
    }
    return result;
  }

  om::Intermediate Stored(const Intermediate& tensor) {
    const auto& [source, task, dtype, storage_offset, layout] = tensor;
    Dims sizes = {layout.offset * SizeOf(dtype)};
    for (const Dims* list : {&source.type.shape, &layout.shape, &layout.strides})
      sizes.insert(sizes.end(), list->begin(), list->end());
    om::Intermediate stored{source.name,
                            {source.type.dtype, Shape(source.type.shape.size(), 1)},
                            task,
                            dtype,
                            storage_offset,
                            Ints(layout.shape.size(), 1),
                            Ints(layout.shape.size()),
                            source.scale,
                            source.zero_point,
                            entries_.IfOpen(sizes)};
    if (!stored.entries.empty()) return stored;
    stored.type = source.type.fixed();
    stored.arena_offset += sizes[0].value();
    stored.sizes = layout.shape.fixed();
    stored.strides = layout.strides.fixed();
    return stored;
  }

  /// In the order of the schema's Task. None if all are fixed.
  std::vector<om::SizeEntry> SizesOf(const schedule::Task& task) {
    Dims sizes = {task.macs, task.blocks};
    for (const schedule::Extent& operand : task.operands)
      sizes.insert(sizes.end(), {operand.offset, operand.type.bytes()});
    for (const schedule::Extent& operand : task.operands) {
      if (task.kind == schedule::Task::Kind::kCpu)
        sizes.insert(sizes.end(), operand.type.shape.begin(), operand.type.shape.end());
    }
    for (const Dims* list : {&task.call.ints, &task.sizes})
      sizes.insert(sizes.end(), list->begin(), list->end());
    return entries_.IfOpen(sizes);
  }

  /// A task with open sizes is given the whole storage.
  om::Buffer BufferOf(const schedule::Extent& extent, bool is_open) {
    Storage& storage = schedule_.storages[IndexOf(extent.storage)];
    om::Buffer buffer{om::Region::kArena, 0, is_open ? 0 : extent.offset.value(),
                      is_open ? storage.bytes.high() : extent.type.bytes().value()};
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
        if (is_open) buffer.bytes = image_.states[storage.index].type.bytes();
        break;
      case Storage::Kind::kInput:
      case Storage::Kind::kOutput:
        buffer.region = storage.kind == Storage::Kind::kInput ? om::Region::kInput : om::Region::kOutput;
        buffer.index = storage.index;
        if (is_open) buffer.bytes = arena_.slots[IndexOf(extent.storage)]->buffer.bytes;
        break;
    }
    return buffer;
  }

  om::CoreTask CoreWork(schedule::Task& task, bool is_open) {
    om::CoreTask work{image_.programs.Add(std::move(task.bytecode)), task.blocks.high()};
    for (const schedule::Extent& slot : task.operands) work.slots.push_back(BufferOf(slot, is_open));
    return work;
  }

  om::CpuTask CpuWork(schedule::Task& task, bool is_open) {
    om::CpuTask work{task.call.kernel, {}, {}, task.call.ints.high(), std::move(task.call.floats)};
    for (size_t i = 0; i < task.operands.size(); ++i) {
      (i < task.cpu_inputs ? work.inputs : work.outputs)
          .push_back({task.operands[i].type.bound(), BufferOf(task.operands[i], is_open)});
    }
    return work;
  }

  om::SizeTask SizeWork(const schedule::Task& task, bool is_open) {
    om::SizeTask work;
    if (task.variable) work = {BufferOf(task.operands[0], is_open), entries_.Of(*task.variable)};
    for (const auto& [kind, left, right, origin, reason] : task.guards)
      work.guards.push_back({kind == Guard::Kind::kEqual, entries_.Of(left), entries_.Of(right), origin,
                             reason, ToString(left), ToString(right)});
    return work;
  }

  std::vector<om::Task> Tasks(std::vector<schedule::Task>& tasks) {
    std::vector<om::Task> result;
    result.reserve(tasks.size());
    for (schedule::Task& task : tasks) {
      result.push_back({{},
                        std::move(task.op),
                        std::move(task.origins),
                        task.macs.high(),
                        std::move(task.fallback_reason),
                        SizesOf(task)});
      const bool is_open = !result.back().sizes.empty();
      auto& work = result.back().work;
      switch (task.kind) {
        case schedule::Task::Kind::kCore:
          work = CoreWork(task, is_open);
          break;
        case schedule::Task::Kind::kCpu:
          work = CpuWork(task, is_open);
          break;
        case schedule::Task::Kind::kBranch:
          work = om::BranchTask{BufferOf(task.operands[0], is_open), Tasks(task.body), Tasks(task.else_body)};
          break;
        case schedule::Task::Kind::kLoop:
          work = om::LoopTask{BufferOf(task.operands[0], is_open), Tasks(task.body)};
          break;
        case schedule::Task::Kind::kSize:
          work = SizeWork(task, is_open);
          break;
      }
    }
    return result;
  }

  schedule::Schedule& schedule_;
  const memory::Arena& arena_;
  om::Image& image_;
  std::vector<std::optional<int64_t>> weight_offsets_;
  om::Plan plan_;
  SizeEntries entries_;
};

Status DeclareStates(const std::vector<schedule::Port>& states, om::Image& image) {
  int64_t offset = 0;
  for (size_t i = 0; i < states.size(); ++i) {
    const TensorType room = states[i].room().bound();
    if (image.plans.empty()) image.states.push_back({states[i].name, room, offset});
    offset += RoundUp(room.bytes(), kAlignment);
    if (room == image.states[i].type) continue;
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

Status AddPlan(schedule::Schedule schedule, const memory::Arena& arena,
               std::span<const Intermediate> intermediates, om::Image& image) {
  OMLITE_TRY(DeclareStates(schedule.states, image));
  const om::Plan& plan = image.plans.emplace_back(PlanWriter(schedule, arena, image).Write(intermediates));
  OMLITE_TRY(CheckSamePorts(plan.inputs, image.plans[0].inputs));
  return CheckSamePorts(plan.outputs, image.plans[0].outputs);
}

}  // namespace omlite::compiler
