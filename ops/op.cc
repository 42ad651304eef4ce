#include "omlite/ops/op.h"

#include <algorithm>
#include <functional>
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

/// Calls a function with each size among an operator's attributes.
class SizeVisitor final : public FieldVisitor {
 public:
  explicit SizeVisitor(std::function<void(Dim&)> visit) : visit_(std::move(visit)) {}

  void operator()(std::string_view /*name*/, Dim& value) override { visit_(value); }
  void operator()(std::string_view /*name*/, Dims& value) override { std::ranges::for_each(value, visit_); }
  void operator()(std::string_view /*name*/, bool& /*value*/) override {}
  void operator()(std::string_view /*name*/, int64_t& /*value*/) override {}
  void operator()(std::string_view /*name*/, float& /*value*/) override {}
  void operator()(std::string_view /*name*/, Ints& /*value*/) override {}
  void operator()(std::string_view /*name*/, std::vector<float>& /*value*/) override {}
  void operator()(std::string_view /*name*/, DataType& /*value*/) override {}
  void operator()(std::string_view /*name*/, Expression& /*value*/) override {}
  void Choice(std::string_view /*name*/, size_t& /*value*/,
              std::span<const std::string_view> /*choices*/) override {}

 private:
  std::function<void(Dim&)> visit_;
};

}  // namespace

Dims OpenSizesOf(const Op& op) {
  Dims sizes;
  SizeVisitor visitor([&](Dim& size) {
    if (!size.is_fixed()) sizes.push_back(size);
  });
  op.Visit(visitor);
  return sizes;
}

Op Substituted(const Op& op, Substitution& substitution) {
  SizeVisitor visitor([&](Dim& size) { size = substitution(size); });
  return op.Visit(visitor);
}

Status RefuseOpenSizes(const ValueTypes& inputs) {
  const ValueType& open = *std::ranges::find_if_not(inputs, &ValueType::is_fixed);
  return Error(Code::kUnsupported,
               "it takes only fixed shapes, not {}; give each dimension one size with --dim NAME=N",
               ToString(open));
}

Types TypesOf(const Tensors& tensors) {
  Types types;
  types.reserve(tensors.size());
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

Result<Tensors> RunOnCpu(const CpuCall& call, const Tensors& inputs, const ValueTypes& outputs,
                         uint64_t entropy) {
  if (!outputs.is_fixed() || !call.ints.is_fixed())
    return Error(Code::kUnknownShape, "only a run knows its sizes");
  const aicpu::Kernel* kernel = aicpu::FindKernel(call.kernel);
  if (kernel == nullptr)
    return Error(Code::kInternal, "there is no AI CPU kernel {}", static_cast<int>(call.kernel));
  Tensors results;
  for (const TensorType& type : outputs.fixed()) {
    OMLITE_TRY(Validate(type));
    results.emplace_back(type);
  }
  const auto input_views = ViewsOf(inputs);
  const auto output_views = ViewsOf(results);
  const Ints ints = call.ints.fixed();
  const aicpu::Call bound{input_views, output_views, ints, call.floats, entropy};
  OMLITE_TRY(kernel->check(bound));
  OMLITE_TRY(kernel->run(bound));
  return results;
}

Result<Tensors> Op::Evaluate(const Tensors& inputs) const {
  const ValueTypes types = TypesOf(inputs);
  OMLITE_ASSIGN(const ValueTypes outputs, Infer(types));
  if (!outputs.is_fixed()) return Error(Code::kUnknownShape, "only a run knows its sizes");
  if (auto own = self_->Evaluate(inputs)) return *std::move(own);
  const auto call = OnCpu(types);
  if (!call) return Error(Code::kUnsupported, "{} has no reference kernel", name());
  return RunOnCpu(*call, inputs, outputs);
}

}  // namespace omlite::ops
