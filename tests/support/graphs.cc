#include "omlite/tests/support/graphs.h"

#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/graph/evaluate.h"
#include "omlite/graph/text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

/// As floats, these bytes are NaN.
constexpr std::byte kGarbage{0xff};

std::span<std::byte> AlignedPart(std::vector<std::byte>& bytes) {
  void* start = bytes.data();
  size_t size = bytes.size();
  std::align(kAlignment, 0, start, size);
  return {static_cast<std::byte*>(start), size};
}

SessionOptions WithArena(SessionOptions options, std::span<std::byte> arena) {
  options.arena = arena;
  return options;
}

}  // namespace

Tensor NoiseOf(const TensorType& type, int64_t seed) {
  Tensor noise = Noise(type.shape, static_cast<int>(seed));
  if (!IsFloat(type.dtype)) {
    for (float& x : noise.mutable_values<float>()) x = x > 0 ? 1 : 0;
  }
  return CastTo(noise, type.dtype);
}

ops::Tensors InputsFor(const Graph& graph, int64_t seed) {
  ops::Tensors inputs;
  for (const Value input : graph.inputs())
    inputs.push_back(NoiseOf(graph.type(input).bound(), (1000 * seed) + std::ssize(inputs)));
  return inputs;
}

Graph GraphFrom(std::string_view text) { return Must(Parse(text, NoiseOf)); }

Runner::Runner(const CompiledModel& compiled, const SessionOptions& options)
    : compiled_(compiled),
      model_(std::make_unique<Model>(Must(Model::FromCopy(Must(compiled.Bytes()))))),
      arena_(model_->arena_bytes() + kAlignment, kGarbage),
      session_(Must(Session::Create(*model_, WithArena(options, AlignedPart(arena_))))) {}

Runner::Runner(const Graph& graph, const CompileOptions& options) : Runner(Must(Compile(graph, options))) {}

ops::Tensors Runner::Run(const ops::Tensors& inputs) { return Must(TryRun(inputs)); }

Result<ops::Tensors> Runner::RunAtTheirSizes(const ops::Tensors& inputs) {
  std::vector<ShapeRequest> shapes;
  for (const Tensor& input : inputs) shapes.push_back({shapes.size(), input.shape()});
  OMLITE_TRY(session_.SetInputShapes(shapes));
  std::ranges::fill(arena_, kGarbage);
  return TryRun(inputs);
}

Result<ops::Tensors> Runner::TryRun(const ops::Tensors& inputs) {
  REQUIRE(inputs.size() == session_.inputs().size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::span<std::byte> place = Must(session_.InputBytes(i, inputs[i].dtype()));
    REQUIRE(place.size() == inputs[i].bytes().size());
    std::ranges::copy(inputs[i].bytes(), place.begin());
  }
  OMLITE_TRY(session_.Run());
  for (size_t i = 0; i < inputs.size(); ++i)
    CHECK(std::ranges::equal(inputs[i].bytes(), Must(session_.InputBytes(i))));

  ops::Tensors outputs;
  for (size_t i = 0; i < session_.outputs().size(); ++i) {
    const std::span<const int64_t> shape = Must(session_.OutputShape(i));
    Tensor& output =
        outputs.emplace_back(TensorType{session_.outputs()[i].dtype, {shape.begin(), shape.end()}});
    std::ranges::copy(Must(session_.OutputBytes(i)).first(output.bytes().size()),
                      output.mutable_bytes().begin());
  }
  return outputs;
}

void CheckTensors(const ops::Tensors& got, const ops::Tensors& wanted, double tolerance) {
  REQUIRE(got.size() == wanted.size());
  for (size_t output = 0; output < got.size(); ++output) {
    CAPTURE(output);
    CheckTensor(got[output], wanted[output], tolerance);
  }
}

void CheckCompiled(const Graph& graph, const ops::Tensors& inputs, CompileOptions options, double tolerance) {
  const ops::Tensors wanted = Must(Evaluate(graph, inputs));
  if (options.precision.mode == PrecisionMode::kDefault) options.precision.mode = PrecisionMode::kOrigin;
  for (const Profile* profile : {&HostProfile(), &StagedProfile()}) {
    INFO("on ", std::string(profile->name.data()));
    options.profile = profile;
    const CompiledModel compiled = Must(Compile(graph, options));
    for (const bool check : {false, true})
      CheckTensors(Runner(compiled, {.check = check}).Run(inputs), wanted, tolerance);
  }
}

}  // namespace omlite::test
