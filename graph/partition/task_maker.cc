#include "omlite/graph/partition/task_maker.h"

#include "omlite/base/error.h"
#include "omlite/graph/dataflow.h"
#include "omlite/ops/kernel.h"
#include "omlite/ops/tensor/copy.h"

namespace omlite::schedule {
namespace {

const ValueType& OperandType(const ops::Usage& use, size_t operand) {
  return operand < use.inputs.size() ? use.inputs[operand] : use.outputs[operand - use.inputs.size()];
}

Layout FromFirstElement(Layout layout) {
  layout.offset = 0;
  return layout;
}

}  // namespace

StorageId TaskMaker::AddStorage(Storage storage) {
  storages_.push_back(std::move(storage));
  named_.push_back(false);
  return static_cast<StorageId>(storages_.size() - 1);
}

StorageId TaskMaker::AddConstant(const Tensor& tensor) {
  return AddStorage({.kind = Storage::Kind::kConstant, .bytes = tensor.type().bytes(), .constant = tensor});
}

void TaskMaker::ReleaseIfUnnamed(StorageId id) {
  if (!named_[IndexOf(id)]) storages_[IndexOf(id)].constant = {};
}

Extent TaskMaker::Name(StorageId id, const Dim& first_element, ValueType type) {
  named_[IndexOf(id)] = true;
  const Dim offset = type.count() == 0 ? 0 : first_element * SizeOf(type.dtype);
  return {id, offset, std::move(type)};
}

Extent TaskMaker::NameSpan(DataType dtype, const Place& place) {
  return Name(place.storage, place.layout.offset, {dtype, {place.layout.span()}});
}

Result<Task> TaskMaker::OnCore(const ops::Op& op, const ops::Usage& use, std::span<const Place> places) {
  std::vector<Layout> layouts;
  for (const Place& place : places) layouts.push_back(FromFirstElement(place.layout));
  OMLITE_ASSIGN(ops::Kernel kernel, ops::BuildKernel(op, use, layouts));

  Task task{.kind = Task::Kind::kCore, .op = std::string(op.name()), .macs = op.Macs(use.inputs)};
  task.bytecode = std::move(kernel.bytecode);
  task.blocks = kernel.blocks;
  task.sizes = std::move(kernel.sizes);
  for (const ops::Binding& slot : kernel.slots) {
    if (slot.kind == ops::Binding::Kind::kOperand) {
      task.operands.push_back(NameSpan(OperandType(use, slot.operand).dtype, places[slot.operand]));
    } else if (slot.kind == ops::Binding::Kind::kConstant) {
      task.operands.push_back(Name(AddConstant(slot.constant), 0, slot.constant.type()));
    } else {
      const StorageId workspace = AddStorage({Storage::Kind::kArena, slot.workspace_bytes, "workspace"});
      task.operands.push_back(Name(workspace, 0, {DataType::kU8, {slot.workspace_bytes}}));
    }
  }
  return task;
}

Result<Task> TaskMaker::OnCpu(const ops::Op& op, const ops::Usage& use, std::span<const Place> places,
                              const Status& reason) {
  std::optional<ops::CpuCall> call = op.OnCpu(use.inputs);
  if (!call) return Error(Code::kUnsupported, "{}, and it has no AI CPU kernel", reason.message());

  Task task{.kind = Task::Kind::kCpu, .op = std::string(op.name()), .macs = op.Macs(use.inputs)};
  task.call = *std::move(call);
  task.cpu_inputs = use.inputs.size();
  Dim elements = 0;
  for (const ValueType& type : use.outputs) elements += type.count();
  task.blocks = Min(elements, 1);
  task.fallback_reason = reason.message();
  for (size_t i = 0; i < places.size(); ++i) {
    task.operands.push_back(Name(places[i].storage, places[i].layout.offset, OperandType(use, i)));
  }
  return task;
}

Result<Task> TaskMaker::Copy(DataType dtype, const Place& from, const Place& to) {
  const ops::Op copy = ops::Copy{};
  const ValueType type{dtype, from.layout.shape};
  const ops::Usage use{profile_, {type}, {type}, {std::nullopt}};
  Status reason = CheckRunsOnCore(copy, use);
  if (reason.ok()) {
    Result<Task> task = OnCore(copy, use, std::vector{from, to});
    if (task.code() != Code::kUnsupported) return task;
    reason = task.status();
  }

  Task task{.kind = Task::Kind::kCpu, .op = std::string(copy.name())};
  task.call = ops::StridedCopy(FromFirstElement(from.layout), FromFirstElement(to.layout));
  task.cpu_inputs = 1;
  task.blocks = Min(type.count(), 1);
  task.fallback_reason = reason.message();
  task.operands = {NameSpan(dtype, from), NameSpan(dtype, to)};
  return task;
}

Task TaskMaker::Size(const Dim& variable, const Place& place) {
  return {.kind = Task::Kind::kSize,
          .op = "Size",
          .operands = {NameSpan(DataType::kI64, place)},
          .variable = variable};
}

Task TaskMaker::Control(Task::Kind kind, const Place& condition) {
  return {.kind = kind, .operands = {NameSpan(DataType::kBool, condition)}};
}

}  // namespace omlite::schedule
