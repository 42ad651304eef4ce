#include "omlite/models/unpack.h"

namespace omlite::om {
namespace {

template <typename T>
std::vector<T> Owned(std::span<const T> items) {
  return {items.begin(), items.end()};
}

TensorType OwnedType(DataType dtype, std::span<const int64_t> shape) {
  return {dtype, {shape.begin(), shape.end()}};
}

std::vector<Port> UnpackPorts(const LoadedPorts& loaded) {
  std::vector<Port> ports;
  for (size_t i = 0; i < loaded.size(); ++i) {
    const TensorInfo& info = loaded.infos[i];
    ports.push_back({std::string(info.name), OwnedType(info.dtype, info.shape), loaded.places[i].offset,
                     loaded.places[i].shape_offset, Owned(loaded.places[i].sizes)});
    if (!loaded.places[i].sizes.empty()) ports.back().least_shape = Owned(info.least_shape);
  }
  return ports;
}

struct TaskUnpacker {
  const LoadedPlan& plan;
  const std::vector<uint32_t>& program_numbers;

  std::vector<Task> Range(size_t begin, size_t end) const {
    std::vector<Task> tasks;
    for (size_t index = begin; index < end; index = plan.tasks[index].end) {
      const LoadedTask& task = plan.tasks[index];
      tasks.push_back({Work(index),
                       std::string(task.op),
                       {task.nodes.begin(), task.nodes.end()},
                       task.macs,
                       std::string(task.fallback_reason),
                       Owned(task.sizes)});
    }
    return tasks;
  }

  decltype(Task::work) Work(size_t index) const {
    const LoadedTask& task = plan.tasks[index];
    const std::span operands(plan.operands.data() + task.first_operand, task.operand_count);
    if (task.kind == LoadedTask::Kind::kLoop) return LoopTask{operands[0].buffer, Range(index + 1, task.end)};
    if (task.kind == LoadedTask::Kind::kBranch)
      return BranchTask{operands[0].buffer, Range(index + 1, task.else_begin),
                        Range(task.else_begin, task.end)};
    if (task.kind == LoadedTask::Kind::kSize) {
      SizeTask size{operands.empty() ? std::nullopt : std::optional(operands[0].buffer), task.variable};
      for (const auto& [equal, left, right, node, reason, left_text, right_text] : task.guards)
        size.guards.push_back({equal, left, right, std::string(node), std::string(reason),
                               std::string(left_text), std::string(right_text)});
      return size;
    }
    if (task.kind == LoadedTask::Kind::kCore) {
      CoreTask core{program_numbers[task.program], task.blocks};
      core.traps_overflow = task.traps_overflow;
      for (const LoadedOperand& slot : operands) core.slots.push_back(slot.buffer);
      return core;
    }
    CpuTask cpu{task.kernel->id,
                {},
                {},
                {task.ints.begin(), task.ints.end()},
                {task.floats.begin(), task.floats.end()}};
    for (const LoadedOperand& tensor : operands) {
      auto& list = cpu.inputs.size() < task.input_count ? cpu.inputs : cpu.outputs;
      list.push_back({OwnedType(tensor.dtype, tensor.shape), tensor.buffer});
    }
    return cpu;
  }
};

Plan UnpackPlan(const LoadedPlan& loaded, const std::vector<uint32_t>& program_numbers) {
  Plan plan{UnpackPorts(loaded.inputs), UnpackPorts(loaded.outputs), loaded.arena_bytes,
            loaded.arena_lower_bound_bytes,
            TaskUnpacker{loaded, program_numbers}.Range(0, loaded.tasks.size())};
  for (const auto& [name, offset, bytes, first_task, last_task] : loaded.allocations)
    plan.allocations.push_back({std::string(name), offset, bytes, first_task, last_task});
  for (const auto& [tensor, task, stored_dtype, offset, sizes, strides, scale, zero_point, entries] :
       loaded.intermediates) {
    plan.intermediates.push_back({std::string(tensor.name), OwnedType(tensor.dtype, tensor.shape),
                                  static_cast<int64_t>(task), stored_dtype, offset,
                                  Ints(sizes.begin(), sizes.end()), Ints(strides.begin(), strides.end()),
                                  scale, zero_point, Owned(entries)});
  }
  for (const auto& [name, low, high, from_data, low_is_chosen, high_is_chosen] : loaded.sizes.variables)
    plan.variables.push_back({std::string(name), low, high, from_data, low_is_chosen, high_is_chosen});
  plan.size_steps.assign(loaded.sizes.steps.begin(), loaded.sizes.steps.end());
  plan.state_sizes = Owned(loaded.state_sizes);
  plan.growth.assign(loaded.growth.begin(), loaded.growth.end());
  plan.keeps_history = loaded.keeps_history;
  return plan;
}

}  // namespace

Image Unpack(const Contents& contents, std::vector<std::vector<uint8_t>> bytecodes) {
  OMLITE_ASSERT(bytecodes.size() == contents.programs.size());
  Image image{contents.profile};
  std::vector<uint32_t> program_numbers;
  program_numbers.reserve(bytecodes.size());
  for (std::vector<uint8_t>& bytecode : bytecodes)
    program_numbers.push_back(image.programs.Add(std::move(bytecode)));

  const std::shared_ptr<std::byte> borrowed(const_cast<std::byte*>(contents.weights.data()),
                                            [](std::byte*) {});
  image.weights.Add(Tensor({DataType::kU8, {std::ssize(contents.weights)}}, borrowed));
  for (size_t i = 0; i < contents.states.size(); ++i) {
    const TensorInfo& info = contents.states.infos[i];
    const LoadedPorts::Place& place = contents.states.places[i];
    image.states.push_back(
        {std::string(info.name), OwnedType(info.dtype, info.shape), place.offset, place.initial_offset});
  }
  for (const LoadedPlan& plan : contents.plans) image.plans.push_back(UnpackPlan(plan, program_numbers));
  for (const auto& [key, value] : contents.properties)
    image.properties.push_back({std::string(key), std::string(value)});
  return image;
}

}  // namespace omlite::om
