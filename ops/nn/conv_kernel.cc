#include <algorithm>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/window_stage.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/sliding.h"
#include "omlite/ops/nn/winograd.h"

namespace omlite::ops {
namespace {

Ints KernelShape(const Usage& use) {
  return Dims(use.inputs[1].shape.begin(), use.inputs[1].shape.end() - 2).fixed();
}

bool IsDepthwise(const Conv& conv, const Usage& use) {
  // A filter of one channel would fill one lane of a product, but a window takes pixels into the others.
  const bool filters =
      use.profile.has(isa::Opcode::kTWindowMul) && IsFloat(use.inputs[0].dtype) && conv.winograd == 0;
  return (conv.groups > 1 || filters) && conv.groups == use.inputs[0].shape.back() &&
         conv.groups == use.outputs[0].shape.back();
}

Epilogue EpilogueOf(const Conv& conv, const Usage& use) {
  return {conv.epilogue, use,
          IsDepthwise(conv, use) ? Epilogue::Abilities{.any_bounds = true, .sums_bytes_in_f32 = true}
                                 : Epilogue::OfCube(use.profile),
          conv.zero_point};
}

/// A depthwise convolution sums its bytes, and a bias of i32, in f32. That is exact below 2^24.
Status RequireExactInFloats(const Conv& conv, const Usage& use) {
  constexpr float kHalfOfExact = 1 << 23;
  bool exact = static_cast<float>(Product(KernelShape(use)) * 255 * 128) <= kHalfOfExact;
  for (size_t input = 2; input < use.inputs.size() && exact; ++input) {
    if (use.inputs[input].dtype != DataType::kI32) continue;
    const Tensor bias =
        use.constants[input] ? AsFloats(*use.constants[input]) : Tensor::Scalar(2 * kHalfOfExact);
    // Once the sum is cast to f32, a larger bias is rounded anyway.
    const bool cast_follows = use.constants[input] && use.outputs[0].dtype != DataType::kI32;
    exact = cast_follows || std::ranges::all_of(bias.values<float>(),
                                                [&](float value) { return std::abs(value) <= kHalfOfExact; });
  }
  const bool subtracts = conv.zero_point == 0 || use.profile.has(isa::Opcode::kTWindowMul);
  return exact && subtracts ? Ok() : FallsBack("its sums of bytes would not be exact in f32");
}

void EmitDepthwise(KernelBuilder& k, const WindowView& all, const Epilogue& tail) {
  const Tile weights = k.input(1).With(Layout::Dense({all.taps(), k.output().dims().back()})).Matrix();
  ForChannelTiles(k, all, [&](const Scalar& image, const WindowView& windows, const Range& channels) {
    tail.EmitDepthwise(k, AsImages(k.output()).Matrix({image}).Part(windows.Pixels(), channels),
                       AsImages(k.input(0)).Matrix({image}).Cols(channels), weights.Cols(channels), {image},
                       windows, channels);
  });
}

/// w[taps..., in, outputs] for groups `joined` times as wide, with zeros between the old ones.
Tensor BlockDiagonal(const Tensor& w, int64_t groups, int64_t joined) {
  Shape shape = w.shape();
  const int64_t outputs = shape.back();
  const int64_t in = std::exchange(shape[shape.size() - 2], shape[shape.size() - 2] * joined);
  Tensor merged({DataType::kF32, shape});
  const auto from = w.values<float>();
  const auto to = merged.mutable_values<float>();
  for (int64_t row = 0; row < w.type().count() / outputs; ++row) {
    for (int64_t output = 0; output < outputs; ++output) {
      const int64_t member = output / (outputs / groups) % joined;
      to[(((((row / in * joined) + member) * in) + (row % in)) * outputs) + output] =
          from[(row * outputs) + output];
    }
  }
  return merged;
}

/// The weights as a matrix [taps * channels, outputs] for each group.
GlobalTensor ByGroup(const GlobalTensor& w, int64_t groups) {
  const int64_t outputs = w.shape().back();
  return w.With(Layout::Dense({Product(w.shape()) / outputs, groups, outputs / groups}).Permuted({1, 0, 2}));
}

/// The pixels of the image from the first that the windows touch to the last.
Range TouchedPixels(const WindowView& windows) {
  const Range ys = windows.y.Touched(windows.rows);
  const Range xs = windows.x.Touched(windows.cols);
  const Scalar& width = windows.x.in_size;
  return {(ys.first * width) + xs.first, Min(ys.count, 1) * (((ys.count - 1) * width) + xs.count)};
}

void EmitProducts(KernelBuilder& k, const WindowView& all, const Conv& conv, const Epilogue& tail) {
  const Dims result = ImageShape(k.output().dims());
  const int64_t groups = conv.groups / conv.joined;
  const int64_t channels = k.input(0).dims().back().value() / groups;
  const int64_t cols = result[2].value() / groups;
  GlobalTensor w = k.input(1);
  if (conv.joined > 1) {
    w.constant = BlockDiagonal(*w.constant, conv.groups, conv.joined);
    w.layout = Layout::Dense(w.constant->shape());
  }
  const RightOperand weights(k, ByGroup(w, groups));
  const bool pointwise = all.IsPointwise();
  const ProductSize size{.count = result[0] * groups,
                         .rows = result[1],
                         .depth = all.taps() * channels,
                         .cols = cols,
                         .overlap = std::max<int64_t>(all.taps() / (all.y.stride * all.x.stride), 1),
                         .packs = !weights.is_ready(),
                         .line = pointwise ? 1 : all.x.out_size,
                         .widens = IsHalf(k.input(0).dtype)};
  const TileSize tile = ChooseCubeTile(k, size);
  const PixelTiles rectangles(all, tile.rows);
  const Dim tile_rows =
      result[1].is_fixed() ? tile.rows : PairedPart(result[1], tile.rows, CoreOf(k).traits().open_row_step);
  const Dim down = pointwise ? CeilDiv(result[1], tile_rows) : rectangles.count();
  const Dim tile_cols = conv.joined > 1 ? cols : ColumnPart(size, tile.cols, size.count * down);
  k.Parallel({result[0], down, groups, CeilDiv(cols, tile_cols)}, size.cycles(), [&](const Scalars& index) {
    const Scalars image = {index[0]};
    const Scalar& group = index[2];
    const auto windows = pointwise ? std::nullopt : std::optional(rectangles.At(index[1]));
    const Range pixels = windows ? windows->Pixels() : PartOf(result[1], tile_rows, index[1]);
    const Tile x = AsImages(k.input(0)).Matrix(image);
    const auto multiply = [&](const Range& inputs, const Tile& b, const Range& outputs) {
      tail.EmitProduct(k, AsImages(k.output()).Matrix(image).Part(pixels, outputs),
                       (windows ? x : x.Rows(pixels)).Cols(inputs), b, image, pixels, outputs, windows);
    };
    const Range inputs = {group * channels, channels};
    const auto at_once = [&] {
      const Range in_group = PartOf(cols, tile_cols, index[3]);
      multiply(inputs, weights.At({group}).Cols(in_group), {(group * cols) + in_group.first, in_group.count});
    };
    if (conv.joined == 1) return at_once();

    // A zero times an infinity would carry it to the other groups.
    const auto one_by_one = [&] {
      k.For(conv.joined, [&](const Scalar& member) {
        const Scalar own = (group * conv.joined) + member;
        const int64_t own_inputs = channels / conv.joined;
        const int64_t own_outputs = cols / conv.joined;
        multiply({own * own_inputs, own_inputs}, ByGroup(k.input(1), conv.groups).Matrix({own}),
                 {own * own_outputs, own_outputs});
      });
    };
    k.If(Screen(k, isa::Opcode::kTNonFinite, x.Part(windows ? TouchedPixels(*windows) : pixels, inputs)),
         one_by_one, at_once);
  });
}

bool CanJoinGroups(const Conv& conv, const Usage& use) {
  return conv.joined > 1 && conv.groups % conv.joined == 0 && use.inputs[1].dtype == DataType::kF32 &&
         use.constants.size() > 1 && use.constants[1] && CanScreen(use.profile, isa::Opcode::kTNonFinite);
}

}  // namespace

Status Conv::RunsOnCore(const Usage& use) const {
  const Dims& weights = use.inputs[1].shape;
  if (!weights.is_fixed()) return FallsBack("its channels are open");
  OMLITE_TRY(RequireCubeInput(use, Product(std::span(weights).first(weights.size() - 1)), zero_point));
  const bool depthwise = IsDepthwise(*this, use);
  if (depthwise && IsByte(use.inputs[0].dtype)) OMLITE_TRY(RequireExactInFloats(*this, use));
  if (!depthwise && SizeOf(use.inputs[0].dtype) == 1 &&
      use.inputs[0].shape.back().value() / groups % CoreOf(use.profile).traits().byte_depth_step != 0)
    return FallsBack("it has no tile program for an odd number of 8-bit channels");
  OMLITE_TRY(RequireImages(window, KernelShape(use)));
  if (winograd != 0 && !WinogradApplies(*this, use, winograd))
    return FallsBack("Winograd's F({}, 3) does not apply", winograd);
  if (joined != 1 && !CanJoinGroups(*this, use))
    return FallsBack("its groups cannot be joined by {}", joined);
  if (depthwise) OMLITE_TRY(RequireSteadyWindowSum(use.profile, isa::Opcode::kTWindowMul, KernelShape(use)));
  return Epilogue::Check(epilogue, use, ImageShape(use.outputs[0].shape));
}

bool Conv::Accepts(const Usage& use, size_t operand, const Layout& layout) const {
  if (operand == 0) return AsRows(layout, ImageShape(layout.shape)).has_value();
  return operand > 1 && Epilogue::Accepts(use, ImageShape(use.outputs[0].shape), layout);
}

bool Conv::MayOverwrite(const Usage& use, size_t input) const {
  return EpilogueOf(*this, use).IsAddend(input);
}

void Conv::Emit(KernelBuilder& k) const {
  const WindowView all = AllWindows(window, KernelShape(k.use()), k.input(0).dims(), k.output().dims());
  Epilogue tail = EpilogueOf(*this, k.use());
  tail.Bind(k, 2, ImageShape(k.output().dims()));
  if (winograd != 0) return EmitWinograd(k, all, winograd, tail);
  if (IsDepthwise(*this, k.use())) return EmitDepthwise(k, all, tail);
  EmitProducts(k, all, *this, tail);
}

}  // namespace omlite::ops
