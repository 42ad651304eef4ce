#include "omlite/ops/op.h"

#include "omlite/base/error.h"

namespace omlite::ops {
namespace {

std::vector<aicpu::TensorView> ViewsOf(const Tensors& tensors) {
  std::vector<aicpu::TensorView> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    views.push_back({tensor.dtype(), tensor.shape(), const_cast<std::byte*>(tensor.bytes().data())});
  }
  return views;
}

}  // namespace

Types TypesOf(const Tensors& tensors) {
  Types types;
  types.reserve(tensors.size());
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

Result<Tensors> RunOnCpu(const CpuCall& call, const Tensors& inputs, const Types& outputs) {
  const aicpu::Kernel* kernel = aicpu::FindKernel(call.kernel);
  if (kernel == nullptr)
    return Error(Code::kInternal, "there is no AI CPU kernel {}", static_cast<int>(call.kernel));
  Tensors results;
  for (const TensorType& type : outputs) {
    OMLITE_TRY(Validate(type));
    results.emplace_back(type);
  }
  const auto input_views = ViewsOf(inputs);
  const auto output_views = ViewsOf(results);
  const aicpu::Call bound{input_views, output_views, call.ints, call.floats};
  OMLITE_TRY(kernel->check(bound));
  OMLITE_TRY(kernel->run(bound));
  return results;
}

Result<Tensors> Op::Evaluate(const Tensors& inputs) const {
  const Types types = TypesOf(inputs);
  OMLITE_ASSIGN(const Types outputs, Infer(types));
  if (auto own = self_->Evaluate(inputs)) return *std::move(own);
  const auto call = OnCpu(types);
  if (!call) return Error(Code::kUnsupported, "{} has no reference kernel", name());
  return RunOnCpu(*call, inputs, outputs);
}

}  // namespace omlite::ops
