#include "omlite/ops/nn/window.h"

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {
namespace {

Status CheckWindowList(std::string_view name, const Ints& values, size_t axes, int64_t least) {
  if (!values.empty() && values.size() != axes)
    return Invalid("{} {} must have an entry for each of the {} spatial axes", name, ToString(values), axes);
  for (const int64_t value : values) {
    if (value < least || value > aicpu::kMaxWindowSetting)
      return Invalid("{} {} must lie between {} and {}", name, ToString(values), least,
                     aicpu::kMaxWindowSetting);
  }
  return Ok();
}

}  // namespace

Result<Dims> Window::Slide(const Dims& spatial, const Ints& kernel) const {
  const size_t axes = spatial.size();
  if (kernel.empty() && axes != 0) return Invalid("the kernel has no sizes");
  OMLITE_TRY(CheckWindowList("the kernel's sizes", kernel, axes, 1));
  OMLITE_TRY(Validate(TensorType{DataType::kU8, kernel}));
  OMLITE_TRY(CheckWindowList("strides", strides, axes, 1));
  OMLITE_TRY(CheckWindowList("dilations", dilations, axes, 1));
  OMLITE_TRY(CheckWindowList("pads", pads_before.high(), axes, 0));
  OMLITE_TRY(CheckWindowList("pads", pads_after.high(), axes, 0));
  Dims places(axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    const Dim padded = pad_before(axis) + spatial[axis] + pad_after(axis);
    const int64_t reach = ((kernel[axis] - 1) * dilation(axis)) + 1;
    if (reach > padded.high() && spatial[axis] != 0)
      return Invalid("the kernel spans {} on spatial axis {}, but the padded input only {}", reach, axis,
                     ToString(padded));
    places[axis] = reach > padded.high() ? 0 : FloorDiv(padded - reach, stride(axis)) + 1;
  }
  return places;
}

Dims Window::CpuSettings(int64_t first, const Ints& kernel) const {
  Dims ints{first};
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    ints.insert(ints.end(), {kernel[axis], stride(axis), dilation(axis), pad_before(axis)});
  }
  return ints;
}

Dims ChannelsLastShape(const Dim& batch, Dims spatial, const Dim& channels) {
  spatial.insert(spatial.begin(), batch);
  spatial.push_back(channels);
  return spatial;
}

}  // namespace omlite::ops
