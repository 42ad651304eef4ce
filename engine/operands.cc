#include "omlite/engine/operands.h"

#include <algorithm>

#include "omlite/base/limits.h"

namespace omlite::engine {
namespace {

using Kind = om::LoadedTask::Kind;

[[gnu::cold]] Status OperandOutside(size_t operand) {
  return Errorf(Code::kIllegalProgram,
                "LEGAL_BOUNDS: at these sizes, its operand %zu is misshapen or leaves its buffer", operand);
}

}  // namespace

[[gnu::cold]] Result<Operands> Operands::Create(const om::Contents& contents) {
  size_t in_plan = 0;
  size_t in_task = 0;
  size_t entries = 0;
  for (const om::LoadedPlan& plan : contents.plans) {
    in_plan = std::max(in_plan, plan.operands.size());
    for (const om::LoadedTask& task : plan.tasks) {
      if (!task.sizes.empty()) in_task = std::max(in_task, task.operand_count);
      entries = std::max(entries, task.sizes.size());
    }
  }
  Operands operands;
  OMLITE_ASSIGN(operands.buffers_, HeapArray<aicore::GlobalBuffer>::Create(in_plan));
  OMLITE_ASSIGN(operands.views_, HeapArray<aicpu::TensorView>::Create(in_plan));
  OMLITE_ASSIGN(operands.open_buffers_, HeapArray<aicore::GlobalBuffer>::Create(in_task));
  OMLITE_ASSIGN(operands.open_views_, HeapArray<aicpu::TensorView>::Create(in_task));
  OMLITE_ASSIGN(operands.numbers_, HeapArray<int64_t>::Create(entries));
  return operands;
}

Status Operands::Resolve(const Bindings& bindings) {
  sizes_ = &bindings.sizes();
  const om::LoadedPlan& plan = sizes_->plan();
  if (plan_ == &plan && bindings_version_ == bindings.version() && sizes_version_ == sizes_->version())
    return Ok();
  OMLITE_TRY(bindings.CheckAll());
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const auto& [buffer, dtype, shape, alignment] = plan.operands[i];
    const bool bindable = buffer.region == om::Region::kInput || buffer.region == om::Region::kOutput;
    if (plan_ == &plan && !bindable) continue;
    const int64_t end =
        bindable ? static_cast<int64_t>(sizes_->infos(buffer.region)[buffer.index].bytes) : INT64_MAX;
    const int64_t offset = std::min(buffer.offset, end);
    buffers_[i] = {bindings.Start(buffer.region, buffer.index) + offset,
                   std::min(buffer.bytes, end - offset)};
    views_[i] = {dtype, shape, buffers_[i].data};
  }
  plan_ = &plan;
  bindings_version_ = bindings.version();
  sizes_version_ = sizes_->version();
  return Ok();
}

Status Operands::Fit(const om::LoadedTask& task, FittedTask& fitted) {
  if (!task.sizes.empty()) return FitOpen(task, fitted);
  fitted.macs = task.macs;
  fitted.blocks = task.kind == Kind::kCore ? task.blocks : 1;
  fitted.buffers = {buffers_.data() + task.first_operand, task.operand_count};
  fitted.size_arguments = {};
  if (task.kind == Kind::kCpu) fitted.call = task.MakeCall(views_);
  for (size_t i = 0; sizes_->is_open() && i < task.operand_count; ++i) {
    if (fitted.buffers[i].bytes != plan_->operands[task.first_operand + i].buffer.bytes)
      return OperandOutside(i);
  }
  return Ok();
}

Status Operands::FitOpen(const om::LoadedTask& task, FittedTask& fitted) {
  const std::span<const int64_t> values = sizes_->values();
  const std::span<int64_t> numbers(numbers_.data(), task.sizes.size());
  std::transform(task.sizes.begin(), task.sizes.end(), numbers.begin(),
                 [&](om::SizeEntry entry) { return values[entry]; });
  const bool is_leaf = task.kind == Kind::kCore || task.kind == Kind::kCpu;
  fitted = {std::max<int64_t>(numbers[om::kMacsEntry], 0),
            is_leaf ? numbers[om::kBlocksEntry] : 1,
            {open_buffers_.data(), task.operand_count}};
  if (fitted.blocks == 0) return Ok();
  if (fitted.blocks < 0 || fitted.blocks > kMaxBlocks)
    return Errorf(Code::kIllegalProgram, "LEGAL_BOUNDS: at these sizes, its number of blocks is impossible");

  std::span<const int64_t> rest = numbers.subspan(om::kFirstOperandEntry + (2 * task.operand_count));
  for (size_t i = 0; i < task.operand_count; ++i) {
    const om::LoadedOperand& operand = plan_->operands[task.first_operand + i];
    const aicore::GlobalBuffer& room = buffers_[task.first_operand + i];
    const int64_t bytes = numbers[om::kFirstOperandEntry + (2 * i) + 1];
    const int64_t offset = bytes == 0 ? 0 : numbers[om::kFirstOperandEntry + (2 * i)];
    if (offset < 0 || bytes < 0 || offset > room.bytes || bytes > room.bytes - offset ||
        offset % operand.alignment != 0)
      return OperandOutside(i);
    open_buffers_[i] = {room.data + offset, bytes};
    if (!is_leaf && bytes != (task.kind == Kind::kSize ? int64_t{sizeof(int64_t)} : 1))
      return OperandOutside(i);
    if (task.kind != Kind::kCpu) continue;
    open_views_[i] = {operand.dtype, rest.first(operand.shape.size()), room.data + offset};
    rest = rest.subspan(operand.shape.size());
    if (CheckedBytes(operand.dtype, open_views_[i].shape) != bytes) return OperandOutside(i);
  }
  fitted.size_arguments = rest;
  if (task.kind != Kind::kCpu) return Ok();
  const std::span<const aicpu::TensorView> views(open_views_.data(), task.operand_count);
  fitted.call = {views.first(task.input_count), views.subspan(task.input_count), rest, task.floats};
  const Status checked = task.kernel->check(fitted.call);
  return checked ? Ok() : Errorf(Code::kIllegalProgram, "at these sizes, %s", checked.message());
}

}  // namespace omlite::engine
