#include "omlite/importers/rows/window.h"

#include <algorithm>

#include "omlite/backend/aicpu/kernels.h"

namespace omlite::importer {
namespace {

int64_t Reach(const ops::Window& window, const Shape& kernel, size_t axis) {
  return Plus(Times(kernel[axis] - 1, window.dilations[axis]), 1);
}

}  // namespace

Dims SpatialShape(const Builder& b, Value x) {
  const Dims shape = b.shape(x);
  Require(shape.size() >= 3, "{} has no spatial axis", ToString(b.type(x)));
  return {shape.begin() + 2, shape.end()};
}

Shape KernelShape(const Builder& b, Value w) { return b.Fixed(SpatialShape(b, w), "the kernel's size"); }

Ints WindowList(Context& c, std::string_view name, size_t size, int64_t least) {
  Ints values = c.IntList(name);
  if (values.empty()) values.assign(size, least);
  Require(values.size() == size, "{} {} must have {} entries", name, ToString(values), size);
  for (const int64_t value : values) {
    Require(value >= least && value <= aicpu::kMaxWindowSetting,
            "{} must lie between {} and {}, but one is {}", name, least, aicpu::kMaxWindowSetting, value);
  }
  return values;
}

ops::Window ReadWindow(Context& c, const Dims& spatial, const Shape& kernel) {
  const size_t axes = spatial.size();
  Require(kernel.size() == axes, "the kernel has {} axes, but the input {}", kernel.size(), axes);
  const Ints pads = WindowList(c, "pads", 2 * axes, 0);
  ops::Window window{WindowList(c, "strides", axes, 1),
                     WindowList(c, "dilations", axes, 1),
                     {pads.begin(), pads.begin() + std::ssize(spatial)},
                     {pads.begin() + std::ssize(spatial), pads.end()}};
  const std::string_view mode = c.Choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""});
  if (mode == "NOTSET" || mode.empty()) return window;

  // Exporters leave stale pads beside auto_pad.
  for (size_t axis = 0; axis < axes; ++axis) {
    const Dim last_start = (CeilDiv(spatial[axis], window.strides[axis]) - 1) * window.strides[axis];
    const Dim total = mode == "VALID" ? 0 : Max(last_start + Reach(window, kernel, axis) - spatial[axis], 0);
    const Dim before = mode == "SAME_LOWER" ? CeilDiv(total, 2) : FloorDiv(total, 2);
    window.pads_before[axis] = before;
    window.pads_after[axis] = total - before;
  }
  return window;
}

Value PaddedTapPositions(Builder& b, const ops::Window& window, const Shape& kernel, const Dims& places,
                         size_t axis) {
  const auto later = static_cast<int64_t>(places.size() - axis - 1);
  return b.Add(b.Mul(b.Iota(kernel[axis], later + std::ssize(places)), window.dilation(axis)),
               b.Mul(b.Iota(places[axis], later), window.stride(axis)));
}

void CheckKernelShape(Context& c, const Shape& kernel) {
  const Ints stated = c.IntList("kernel_shape");
  Require(stated.empty() || stated == kernel, "kernel_shape {} differs from the weight's {}",
          ToString(stated), ToString(kernel));
}

ops::Conv ReadConv(Context& c, Value x, Value w) {
  const Shape kernel = KernelShape(c, w);
  CheckKernelShape(c, kernel);
  return {.window = ReadWindow(c, SpatialShape(c, x), kernel), .groups = c.Int("group", 1)};
}

Value ChannelsLastWeight(Builder& b, Value w) {
  Ints perm = AxisRange(2, b.rank(w));
  perm.push_back(1);
  perm.push_back(0);
  return b.Transpose(w, perm);
}

bool AddsBiasApart(Context& c) { return c.has_input(2) && c.rank(c.input(0)) > 4; }

PoolWindow ReadPoolWindow(Context& c, const Dims& spatial) {
  Require(c.Has("kernel_shape"), "the attribute 'kernel_shape' is missing");
  PoolWindow pool{.kernel = WindowList(c, "kernel_shape", spatial.size(), 1)};
  ops::Window& window = pool.window = ReadWindow(c, spatial, pool.kernel);
  pool.declared_after = window.pads_after;
  if (!c.Flag("ceil_mode")) return pool;
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t reach = Reach(window, pool.kernel, axis);
    const Dim input_end = window.pads_before[axis] + spatial[axis];
    const Dim room = input_end + window.pads_after[axis] - reach;
    const Dim last_start = RoundUp(room, stride);
    // The extra window counts only if it starts inside the input. If it always does, one padding serves all
    // sizes.
    const bool always = !room.is_fixed() && IsAtMost(room + stride, input_end);
    window.pads_after[axis] +=
        always ? stride - 1 : (last_start - room) * Clamped(input_end - last_start, 0, 1);
  }
  return pool;
}

}  // namespace omlite::importer
