#include "omlite/tests/support/kernel_run.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <bit>
#include "omlite/backend/aicore/checker.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/kernel.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

/// Four of these are a NaN, so a read of a gap or of unwritten local memory shows in the result.
constexpr std::byte kPoison{0xFF};

Ints ElementOffsets(const Layout& layout) {
  Ints offsets = {0};
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    Ints next;
    for (const int64_t outer : offsets) {
      for (int64_t index = 0; index < layout.shape[axis].value(); ++index)
        next.push_back(outer + (index * layout.strides[axis].value()));
    }
    offsets = std::move(next);
  }
  return offsets;
}

using Storage = std::vector<std::byte>;

Storage Scatter(const Tensor& tensor, const Layout& layout) {
  const int64_t size = SizeOf(tensor.dtype());
  Storage storage(layout.span().value() * size, kPoison);
  const std::byte* from = tensor.bytes().data();
  for (const int64_t offset : ElementOffsets(layout))
    std::memcpy(&storage[offset * size], std::exchange(from, from + size), size);
  return storage;
}

Tensor Collect(const Storage& storage, const TensorType& type, const Layout& layout) {
  const int64_t size = SizeOf(type.dtype);
  Tensor tensor(type);
  std::byte* to = tensor.mutable_bytes().data();
  for (const int64_t offset : ElementOffsets(layout))
    std::memcpy(std::exchange(to, to + size), &storage[offset * size], size);
  return tensor;
}

void CheckValues(const Tensor& got, const Tensor& wanted, float tolerance) {
  if (ops::IsHalf(wanted.dtype())) return CheckValues(ops::AsFloats(got), ops::AsFloats(wanted), tolerance);
  if (wanted.dtype() != DataType::kF32) {
    CHECK(got == wanted);
    return;
  }
  const auto expected = wanted.values<float>();
  const auto actual = got.values<float>();
  float largest = 0;
  for (const float value : expected)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const auto agree = [&](float a, float b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * largest;
  };
  const size_t at = std::ranges::mismatch(actual, expected, agree).in1 - actual.begin();
  CHECK_MESSAGE(at == actual.size(), "element ", at, " is ", actual[at % actual.size()], ", not ",
                expected[at % actual.size()]);
}

void CheckLastPlaces(const Tensor& got, const Tensor& wanted, int ulps) {
  const auto expected = wanted.values<float>();
  const auto actual = got.values<float>();
  const auto agree = [&](float a, float b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
    return std::isinf(a) == std::isinf(b) &&
           std::abs(int64_t{std::bit_cast<uint32_t>(a)} - std::bit_cast<uint32_t>(b)) <= ulps;
  };
  const size_t at = std::ranges::mismatch(actual, expected, agree).in1 - actual.begin();
  CHECK_MESSAGE(at == actual.size(), "element ", at, " is ", actual[at % actual.size()], ", not ",
                expected[at % actual.size()]);
}

void RunAllBlocks(const ops::Kernel& kernel, const Profile& profile, const simd::Target& target,
                  const std::vector<Storage*>& operands, bool checks) {
  const isa::Program program = Must(isa::Program::Decode(kernel.bytecode));
  std::vector<Storage> own(kernel.slots.size());
  std::vector<aicore::GlobalBuffer> buffers;
  for (const ops::Binding& slot : kernel.slots) {
    Storage& storage =
        slot.kind == ops::Binding::Kind::kOperand ? *operands[slot.operand] : own[buffers.size()];
    if (slot.kind == ops::Binding::Kind::kConstant)
      storage.assign(slot.constant.bytes().begin(), slot.constant.bytes().end());
    if (slot.kind == ops::Binding::Kind::kWorkspace) storage.assign(slot.workspace_bytes.value(), kPoison);
    buffers.push_back({storage.data(), static_cast<int64_t>(storage.size())});
  }
  if (checks) {
    Storage local(aicore::LocalBytes(program), kPoison);
    aicore::WrittenBytes untracked;
    return Must(aicore::CheckTask({program, profile, buffers, &target}, kernel.blocks.value(), local.data(),
                                  untracked));
  }
  // Backwards, so that a block that relies on an earlier one fails.
  for (int64_t block = kernel.blocks.value(); block-- > 0;) {
    Storage local(aicore::LocalBytes(program), kPoison);
    Must(aicore::RunBlock({program, profile, buffers, &target}, block, local.data()));
  }
}

}  // namespace

Tensor Noise(const Shape& shape, int seed) {
  Tensor tensor({DataType::kF32, shape});
  uint64_t state = (seed * 7919) + tensor.type().count();
  for (float& value : tensor.mutable_values<float>()) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    value = (static_cast<float>(state >> 40U) / (1 << 23)) - 1;
  }
  return tensor;
}

Layout Gapped(const Shape& shape) {
  Shape wider = shape;
  wider.back() += 3;
  return Layout::Dense(wider).Sliced(static_cast<int64_t>(shape.size()) - 1, 0, shape.back());
}

void CheckKernel(const KernelCase& test, const Profile& profile) {
  const Tensor wanted = Must(test.op.Evaluate(test.inputs))[0];
  ops::Usage use{profile,
                 ops::TypesOf(test.inputs),
                 {wanted.type()},
                 std::vector<std::optional<Tensor>>(test.inputs.size())};
  for (const size_t input : test.constants) use.constants[input] = test.inputs[input];
  const size_t output = test.inputs.size();
  std::string operands;
  std::vector<Layout> layouts;
  for (size_t operand = 0; operand <= output; ++operand) {
    const TensorType& type = operand < output ? test.inputs[operand].type() : wanted.type();
    const bool given = operand < test.layouts.size() && test.layouts[operand];
    layouts.push_back(given ? *test.layouts[operand] : Layout::Dense(type.shape));
    operands += " " + ToString(type);
    REQUIRE(test.op.Accepts(use, operand, layouts.back()));
  }
  INFO(std::string(test.op.name()), operands, " on ", std::string(profile.name.data()));
  Must(test.op.RunsOnCore(use));
  const ops::Kernel kernel = Must(ops::BuildKernel(test.op, use, layouts));

  for (size_t index = 0; const char* name = simd::AvailableTarget(index); ++index) {
    INFO("with ", std::string(name));
    std::vector<Storage> storages;
    storages.reserve(output + 1);
    for (size_t input = 0; input < output; ++input)
      storages.push_back(Scatter(test.inputs[input], layouts[input]));
    storages.emplace_back(layouts[output].span().value() * SizeOf(wanted.dtype()), kPoison);
    std::vector<Storage*> places;
    places.reserve(storages.size());
    for (Storage& storage : storages) places.push_back(&storage);
    if (test.overwritten && test.op.MayOverwrite(use, *test.overwritten))
      places[output] = places[*test.overwritten];

    RunAllBlocks(kernel, profile, Must(simd::SelectTarget(name)), places, /*checks=*/index == 0);
    const Tensor got = Collect(*places[output], wanted.type(), layouts[output]);
    test.ulps&& wanted.dtype() == DataType::kF32 ? CheckLastPlaces(got, wanted, *test.ulps)
                                                 : CheckValues(got, wanted, test.tolerance);
    CHECK_MESSAGE((Scatter(got, layouts[output]) == *places[output]), "a gap in the output was written");
  }
}

void CheckKernel(const KernelCase& test) {
  CheckKernel(test, HostProfile());
  CheckKernel(test, StagedProfile());
  static const Profile kChips[] = {Must(LoadProfile("a5")), Must(LoadProfile("310p"))};
  for (const Profile& chip : kChips) CheckKernel(test, chip);
}

}  // namespace omlite::test
