#include <algorithm>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/window_stage.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/nn/sliding.h"
#include "omlite/ops/nn/stripes.h"

namespace omlite::ops {
namespace {

using Layer = Stripes::Layer;

/// The rows between the layers are f32, whatever the layers' type.
constexpr int64_t kFloatBytes = 4;

/// Fewer blocks would leave the threads of a common CPU idle.
constexpr int64_t kLeastBands = 4;
/// With an open height, no band is shorter.
constexpr int64_t kLeastBandRows = 6;

Usage UseOf(const Layer& layer, const Usage& whole) {
  Usage use{
      whole.profile, layer.inputs, {layer.output}, std::vector<std::optional<Tensor>>(layer.inputs.size())};
  for (size_t own = 1; own < layer.inputs.size() && !whole.constants.empty(); ++own)
    use.constants[own] = whole.constants[layer.first_input + own - 1];
  return use;
}

WindowView WindowsOf(const Layer& layer) {
  if (const auto* pool = layer.op.As<Pool>())
    return AllWindows(pool->window, pool->kernel, layer.inputs[0].shape, layer.output.shape);
  const Dims& weights = layer.inputs[1].shape;
  return AllWindows(layer.op.As<Conv>()->window, Dims(weights.begin(), weights.end() - 2).fixed(),
                    layer.inputs[0].shape, layer.output.shape);
}

/// How the middle layer's output rows are cut: into bands, one for each block, and those into steps.
struct StripePlan {
  StripePlan(const Stripes& op, const Usage& use)
      : layers(*op.Layers(use.inputs)), middle(layers[op.before ? 1 : 0]), windows(WindowsOf(middle)) {
    const WindowAxis& y = windows.y;
    const Dims& image = middle.inputs[0].shape;
    const int64_t images = std::max<int64_t>(image[0].typical(), 1);
    const int64_t in_rows = std::max<int64_t>(y.in_size.bound().typical(), 1);
    const int64_t out_rows = std::max<int64_t>(y.out_size.typical(), 1);
    const Dim pixel_bytes = image.back() * kFloatBytes;
    const Dim in_row = op.before ? image[image.size() - 2] * pixel_bytes : 0;
    const Dim out_row = op.after ? windows.x.out_size * pixel_bytes : 0;
    shared_rows = op.before ? std::max<int64_t>(y.Reach(1) - y.stride, 0) : 0;
    kept_bytes = (in_row.typical() * in_rows) + (out_row.typical() * out_rows);

    // Rows that two bands share are computed twice, which may take up to a third of the gain.
    const double row_cycles = static_cast<double>(layers[0].op.Macs(layers[0].inputs).typical()) /
                              static_cast<double>(cpu::kMacsPerCycle * images * in_rows);
    const auto affordable = [&](int64_t count) {
      return static_cast<double>((count - 1) * shared_rows) * row_cycles <=
             static_cast<double>(kept_bytes) * cpu::kCyclesPerSpilledByte / 3;
    };
    int64_t bands = CeilDiv(use.profile.cores, images);
    const auto even = [&](int64_t count) { return RoundUp(out_rows, count) * 16 <= out_rows * 17; };
    while (bands > kLeastBands && !(affordable(bands) && even(bands))) bands /= 2;
    band_rows = CeilDiv(y.out_size, y.out_size.is_fixed()
                                        ? bands
                                        : Min(Max(FloorDiv(y.out_size, 2 * kLeastBandRows) * 2, 1), bands));
    repeated_cycles = static_cast<double>((bands - 1) * shared_rows) * row_cycles;

    const auto bytes_for = [&](const Dim& rows) {
      return (((rows - 1) * y.stride) + y.Reach(1)) * in_row + (rows * out_row);
    };
    const Dim fitting =
        Max(FloorDiv(cpu::kRowsBytes - (shared_rows * in_row), Max((y.stride * in_row) + out_row, 1)), 1);
    step_rows = Min(CeilDiv(band_rows, CeilDiv(band_rows, fitting)), fitting);
    usual_bytes = bytes_for(step_rows).typical();
    local_bytes = std::min(bytes_for(step_rows).high(), std::max(bytes_for(1).high(), cpu::kRowsBytes));
  }

  std::vector<Layer> layers;
  const Layer& middle;
  WindowView windows;
  int64_t shared_rows = 0;  ///< Input rows that the windows of neighbouring steps both read.
  int64_t kept_bytes = 0;   ///< Of one typical image, that never reach global memory.
  Dim band_rows = 1;
  Dim step_rows = 1;
  int64_t local_bytes = 0;  ///< At most.
  int64_t usual_bytes = 0;
  double repeated_cycles = 0;
};

/// A convolution with one group, ready to compute any of its output rows.
class DenseLayer {
 public:
  DenseLayer(KernelBuilder& k, const Layer& layer)
      : k_(k),
        all_(WindowsOf(layer)),
        weights_(k, Matrix(k.input(layer.first_input))),
        tail_(layer.op.As<Conv>()->epilogue, UseOf(layer, k.use()), {true, true}) {
    tail_.Bind(k, layer.first_input + 1, ImageShape(layer.output.shape));
  }

  /// `source` is the whole image, or for a pointwise layer just the same rows.
  void Emit(const Tile& dst, const Tile& source, const Scalar& image, const Range& rows) const {
    WindowView windows = all_;
    windows.rows = rows;
    const Range cols = {0, dst.cols};
    k_.Scope([&] {
      tail_.EmitProduct(k_, dst, source, weights_.At({}), {image}, windows.Pixels(), cols,
                        pointwise() ? std::nullopt : std::optional(windows));
    });
  }

  bool pointwise() const { return all_.IsPointwise(); }

 private:
  static GlobalTensor Matrix(const GlobalTensor& w) {
    return w.With(Layout::Dense({Product(w.shape()) / w.shape().back(), w.shape().back()}));
  }

  KernelBuilder& k_;
  WindowView all_;
  RightOperand weights_;
  Epilogue tail_;
};

class StripesKernel {
 public:
  StripesKernel(KernelBuilder& k, const Stripes& op)
      : k_(k), op_(op), plan_(op, k.use()), in_width_(plan_.windows.x.in_size) {
    if (op.before) before_.emplace(k, plan_.layers.front());
    if (op.after) after_.emplace(k, plan_.layers.back());
    if (op.depthwise) {
      tail_.emplace(op.depthwise->epilogue, UseOf(plan_.middle, k.use()),
                    Epilogue::Abilities{.any_bounds = true});
      tail_->Bind(k, plan_.middle.first_input + 1, ImageShape(plan_.middle.output.shape));
    }
  }

  void Emit() {
    const WindowAxis& y = plan_.windows.y;
    const Dims grid = {plan_.middle.output.shape[0], CeilDiv(y.out_size, plan_.band_rows)};
    k_.Parallel(grid, FloorDiv(op_.Macs(k_.use().inputs), 16) + plan_.middle.output.count(),
                [&](const Scalars& index) {
                  const Range band = PartOf(y.out_size, plan_.band_rows, index[1]);
                  const Tile x = AsImages(k_.input(0)).Matrix({index[0]});
                  const Tile held =
                      before_ ? Local((((plan_.step_rows - 1) * y.stride) + y.Reach(1)) * in_width_) : Tile();
                  k_.ForParts(band.count, plan_.step_rows, [&](const Range& step) {
                    WindowView windows = plan_.windows;
                    windows.rows = {band.first + step.first, step.count};
                    EmitWindows(before_ ? Refill(held, x, index[0], windows, Less(0, step.first)) : x,
                                index[0], windows);
                  });
                });
  }

 private:
  Tile Local(const Scalar& pixels) {
    const int64_t channels = plan_.middle.output.shape.back().value();
    return k_.Temporary(isa::Space::kUb, DataType::kF32,
                        pixels.Within(0, plan_.local_bytes / (channels * kFloatBytes)), channels);
  }

  Range InPixels(const Scalar& first_row, const Scalar& rows) const {
    return {first_row * in_width_, rows * in_width_};
  }

  /// Makes `held` hold the rows that `windows` touch, keeping those that the step before has left there.
  /// Returns them as an image, to which `windows` then refers.
  Tile Refill(const Tile& held, const Tile& x, const Scalar& image, WindowView& windows,
              const Scalar& follows) {
    const Range needed = windows.y.Touched(windows.rows);
    Scalar kept = 0;
    if (plan_.shared_rows > 0) {
      const Range earlier = windows.y.Touched({windows.rows.first - plan_.step_rows, plan_.step_rows});
      kept = (Max(earlier.first + earlier.count - needed.first, 0) * follows).Within(0, plan_.shared_rows);
      // A row at a time, since the kept rows may overlap their new place.
      k_.For(kept, [&](const Scalar& row) {
        k_.Issue(isa::Opcode::kTMov,
                 {held.Rows(InPixels(row, 1)), held.Rows(InPixels(needed.first - earlier.first + row, 1))});
      });
    }
    const Range fresh = {needed.first + kept, (needed.count - kept).Within(0, needed.count.high())};
    before_->Emit(held.Rows(InPixels(kept, fresh.count)),
                  before_->pointwise() ? x.Rows(InPixels(fresh.first, fresh.count)) : x, image, fresh);
    windows.y.pad = windows.y.pad + needed.first;
    return held.Rows(InPixels(0, needed.count));
  }

  void EmitWindows(const Tile& source, const Scalar& image, const WindowView& windows) {
    const Range pixels = windows.Pixels();
    const Tile out = AsImages(k_.output()).Matrix({image}).Rows(pixels);
    const Tile dst = after_ ? Local(pixels.count) : out;
    if (op_.pool) {
      PoolWindows(k_,
                  op_.pool->kind == Pool::Kind::kMax ? isa::Opcode::kTWindowMax : isa::Opcode::kTWindowSum,
                  dst, source, windows);
    } else {
      const Range cols = {0, dst.cols};
      const Tile weights =
          k_.input(plan_.middle.first_input).With(Layout::Dense({windows.taps(), dst.cols.high()})).Matrix();
      tail_->EmitDepthwise(k_, dst, source, weights, {image}, windows, cols);
    }
    if (after_) after_->Emit(out, dst, image, windows.rows);
  }

  KernelBuilder& k_;
  const Stripes& op_;
  StripePlan plan_;
  Scalar in_width_;
  std::optional<DenseLayer> before_;
  std::optional<DenseLayer> after_;
  std::optional<Epilogue> tail_;
};

}  // namespace

Status Stripes::RunsOnCore(const Usage& use) const {
  if (!RunsInPlace(use.profile, isa::Opcode::kTWindowMul) || !use.profile.has(isa::Opcode::kTWindowMax) ||
      !use.profile.has(isa::Opcode::kTWindowSum)) {
    return FallsBack("the profile cannot keep rows between layers in local memory");
  }
  OMLITE_ASSIGN(const auto layers, Layers(use.inputs));
  for (const Layer& layer : layers) {
    const Usage own = UseOf(layer, use);
    OMLITE_TRY(layer.op.RunsOnCore(own));
    const DataType type = use.inputs[0].dtype;
    if (!IsFloat(type) || layer.output.dtype != type)
      return FallsBack("the layers are not all in one float type");
    if (!layer.output.shape.back().is_fixed() || (type != DataType::kF32 && !layer.output.is_fixed()))
      return FallsBack("its channels, or the sizes of narrow floats, are open");
    const Conv* conv = layer.op.As<Conv>();
    if (conv == nullptr) continue;
    const Dim& channels = layer.output.shape.back();
    const bool is_middle = &layer == &layers[before ? 1 : 0];
    const bool fits = is_middle ? conv->groups == channels && layer.inputs[0].shape.back() == channels
                                : conv->groups == 1 && own.constants[1];
    if (!fits || conv->winograd != 0 || conv->joined != 1)
      return FallsBack("a layer has the wrong groups, or unknown weights");
  }
  if (before && WindowsOf(layers[1]).x.in_size.low() < 1)
    return FallsBack("the rows between its layers may be empty");
  if (after && !WindowsOf(layers.back()).IsPointwise()) return FallsBack("the last layer is not pointwise");
  // The rest of the room is for the epilogues.
  if (StripePlan(*this, use).local_bytes >
      use.profile.buffer(isa::Space::kUb).bytes / (use.outputs[0].is_fixed() ? 2 : 3)) {
    return FallsBack("its rows do not fit the local buffers");
  }
  return Ok();
}

bool Stripes::Pays(const Usage& use) const {
  const StripePlan plan(*this, use);
  int64_t weight_bytes = 0;
  for (const Layer& layer : plan.layers)
    weight_bytes += layer.inputs.size() > 1 ? layer.inputs[1].bytes().high() : 0;
  return plan.kept_bytes > cpu::kCacheBytes && plan.usual_bytes + weight_bytes < cpu::kCacheBytes &&
         plan.windows.y.out_size.typical() >= 3 * kLeastBands &&
         plan.repeated_cycles < static_cast<double>(plan.kept_bytes) * cpu::kCyclesPerSpilledByte;
}

bool Stripes::Accepts(const Usage& use, size_t operand, const Layout& layout) const {
  const std::vector<Layer> layers = *Layers(use.inputs);
  if (operand == 0) return layers[0].op.Accepts(UseOf(layers[0], use), 0, layout);
  // The output is the last layer's operand after its inputs, just as it is this operator's.
  const auto owner = std::find_if(layers.rbegin(), layers.rend(),
                                  [&](const Layer& layer) { return layer.first_input <= operand; });
  return owner->op.Accepts(UseOf(*owner, use), operand - owner->first_input + 1, layout);
}

void Stripes::Emit(KernelBuilder& k) const { StripesKernel(k, *this).Emit(); }

}  // namespace omlite::ops
