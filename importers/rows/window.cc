#include "omlite/importers/rows/window.h"

#include <algorithm>

#include "omlite/backend/aicpu/kernels.h"

namespace omlite::importer {
namespace {

int64_t Reach(const ops::Window& window, const Shape& kernel, size_t axis) {
  return Plus(Times(kernel[axis] - 1, window.dilations[axis]), 1);
}

}  // namespace

Shape SpatialShape(const Builder& b, Value x) {
  const Shape shape = b.shape(x);
  Require(shape.size() >= 3, "{} has no spatial axis", ToString(b.type(x)));
  return {shape.begin() + 2, shape.end()};
}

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

ops::Window ReadWindow(Context& c, const Shape& spatial, const Shape& kernel) {
  const size_t axes = spatial.size();
  Require(kernel.size() == axes, "the kernel has {} axes, but the input {}", kernel.size(), axes);
  const Ints pads = WindowList(c, "pads", 2 * axes, 0);
  ops::Window window{WindowList(c, "strides", axes, 1),
                     WindowList(c, "dilations", axes, 1),
                     {pads.begin(), pads.begin() + std::ssize(spatial)},
                     {pads.begin() + std::ssize(spatial), pads.end()}};
  const std::string_view mode = c.Choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""});
  if (mode == "NOTSET" || mode.empty()) return window;

  const bool stated = std::ranges::any_of(pads, [](int64_t pad) { return pad != 0; });
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t last_start = (CeilDiv(spatial[axis], window.strides[axis]) - 1) * window.strides[axis];
    const int64_t needed = Plus(last_start, Reach(window, kernel, axis)) - spatial[axis];
    const int64_t total = mode == "VALID" ? 0 : std::max<int64_t>(needed, 0);
    const int64_t before = mode == "SAME_LOWER" ? total - (total / 2) : total / 2;
    Require(!stated || (before == pads[axis] && total - before == pads[axes + axis]),
            "pads {} contradict auto_pad {}", ToString(pads), mode);
    window.pads_before[axis] = before;
    window.pads_after[axis] = total - before;
  }
  return window;
}

Value PaddedTapPositions(Builder& b, const ops::Window& window, const Shape& kernel, const Shape& places,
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
  const Shape kernel = SpatialShape(c, w);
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

PoolWindow ReadPoolWindow(Context& c, const Shape& spatial) {
  Require(c.Has("kernel_shape"), "the attribute 'kernel_shape' is missing");
  PoolWindow pool{.kernel = WindowList(c, "kernel_shape", spatial.size(), 1)};
  ops::Window& window = pool.window = ReadWindow(c, spatial, pool.kernel);
  pool.declared_after = window.pads_after;
  if (!c.Flag("ceil_mode")) return pool;
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t input_end = window.pads_before[axis] + spatial[axis];
    const int64_t room = input_end + window.pads_after[axis] - Reach(window, pool.kernel, axis);
    const int64_t last_start = -FloorDiv(-room, stride) * stride;
    // The extra window counts only if it starts inside the input.
    if (last_start < input_end) window.pads_after[axis] += last_start - room;
  }
  return pool;
}

}  // namespace omlite::importer
