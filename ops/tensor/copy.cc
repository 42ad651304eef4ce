#include "omlite/ops/tensor/copy.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Copy::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  return inputs;
}

CpuCall Copy::OnCpu(const ValueTypes& inputs) const {
  const Layout flat = Layout::Dense({inputs[0].count()});
  return StridedCopy(flat, flat);
}

CpuCall StridedCopy(const Layout& from, const Layout& to) {
  Dims ints = from.shape;
  for (const Layout* side : {&from, &to}) {
    ints.push_back(side->offset);
    ints.insert(ints.end(), side->strides.begin(), side->strides.end());
  }
  return {aicpu::KernelId::kCopy, std::move(ints)};
}

}  // namespace omlite::ops
